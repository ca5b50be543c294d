// Takes the minimum or maximum of two vectors in one instruction of AVX-512.

#ifndef SAREK_LIB_TARGET_CPU_RANGEINSTRUCTIONS_H
#define SAREK_LIB_TARGET_CPU_RANGEINSTRUCTIONS_H

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace sarek {

/// LLVM needs five instructions to ignore a NaN and to put -0 below +0.
/// `vrangeps` does both, for any NaN that is quiet.
void useRangeInstructions(llvm::Module &module,
                          const llvm::TargetMachine &machine);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_RANGEINSTRUCTIONS_H
