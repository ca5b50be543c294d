// The passes that lower kernels for the CPU.

#ifndef SAREK_LIB_TARGET_CPU_PASSES_H
#define SAREK_LIB_TARGET_CPU_PASSES_H

#include "sarek-abi/Signature.h"
#include "sarek/Conversion/Passes.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"

/// Also records in each kernel's signature how much scratch memory it needs.
std::unique_ptr<Pass>
createConvertSarekToCpuLLVMPass(MutableArrayRef<abi::Signature> signatures);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_PASSES_H
