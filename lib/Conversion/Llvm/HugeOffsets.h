// Steers around a fault of LLVM 22's alias analysis. It takes the address
// `(x + c) << k` apart as if `x << k` could not overflow either. So where `c`
// is huge, it may find two accesses to one element to be apart.

#ifndef SAREK_LIB_CONVERSION_LLVM_HUGEOFFSETS_H
#define SAREK_LIB_CONVERSION_LLVM_HUGEOFFSETS_H

#include "llvm/IR/PassManager.h"
#include "llvm/Target/TargetMachine.h"

namespace sarek {

/// Gives the optimizer an alias analysis that says nothing of such addresses.
/// Call it before LLVM's own analyses are registered.
void registerAliasAnalysis(llvm::FunctionAnalysisManager &analyses,
                           llvm::TargetMachine &machine);

/// Lets those sums overflow, for the code generator, whose analysis cannot be
/// replaced. Call it after the optimizer, which would undo it.
void allowHugeOffsetsToOverflow(llvm::Function &function);

} // namespace sarek

#endif // SAREK_LIB_CONVERSION_LLVM_HUGEOFFSETS_H
