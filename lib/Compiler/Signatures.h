// Describes kernels to the host.

#ifndef SAREK_LIB_COMPILER_SIGNATURES_H
#define SAREK_LIB_COMPILER_SIGNATURES_H

#include "sarek/Compiler/Compiler.h"

namespace sarek {

/// The name and parameters of a kernel as it was written.
abi::Signature describeParameters(KernelOp kernel);

/// Adds what a kernel in core form tells: slots, accesses, block and sites.
void describeCoreKernel(KernelOp kernel, abi::Signature &signature);

} // namespace sarek

#endif // SAREK_LIB_COMPILER_SIGNATURES_H
