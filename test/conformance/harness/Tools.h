// Checks generated code with its vendors' tools.

#ifndef SAREK_TEST_TOOLS_H
#define SAREK_TEST_TOOLS_H

#include "Memory.h"
#include "sarek-c/Engine.h"

namespace sarek::test {

/// Translates the kernel as the launch would need it. A generic kernel must
/// declare its type parameters in the order of the first arguments that have
/// them as their own or their elements' type.
SarekError *translateToPtx(SarekModule *module, SarekKernel *kernel,
                           const SarekLaunchSize &size,
                           const Arguments &arguments, std::string &ptx);

bool hasPtxas();

/// Fails the test if ptxas is installed and rejects the code.
void assemblePtx(const std::string &ptx);

/// If SAREK_TEST_SHADERS is set, fails the test unless spirv-val accepts the
/// module of this launch, and glslang its GLSL.
void validateShader(SarekKernel *kernel, SarekDevice *device,
                    const SarekLaunchSize &size,
                    const std::vector<SarekArgument> &arguments);

} // namespace sarek::test

#endif // SAREK_TEST_TOOLS_H
