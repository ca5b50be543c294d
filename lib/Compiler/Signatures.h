// Describes kernels to the host.

#ifndef SAREK_LIB_COMPILER_SIGNATURES_H
#define SAREK_LIB_COMPILER_SIGNATURES_H

#include "sarek/Compiler/Compiler.h"

namespace sarek {

/// Copies `kernel`, and what it may need, into a new module.
OwningOpRef<ModuleOp> isolate(KernelOp kernel);

/// The name and parameters of a kernel as it was written, or of a pipeline.
abi::Signature describeParameters(FunctionOpInterface kernel);

/// Adds what a kernel in core form tells: slots, accesses, block and sites.
void describeCoreKernel(KernelOp kernel, abi::Signature &signature);

/// Removes the unused arguments that hoisting f64 leaves, or all unused ones if
/// `device` asks for that. One stays if the runtime checks a fact about it.
void dropUnusedSlots(KernelOp kernel, const DeviceOptions &device,
                     abi::Signature &signature);

} // namespace sarek

#endif // SAREK_LIB_COMPILER_SIGNATURES_H
