// Keeps the rare side of a check from stopping the unrolling of a short loop.

#ifndef SAREK_LIB_CONVERSION_LLVM_UNROLLCHECKED_H
#define SAREK_LIB_CONVERSION_LLVM_UNROLLCHECKED_H

#include "llvm/Transforms/Scalar/LoopPassManager.h"

namespace sarek {

/// LLVM unrolls a loop whole if all its code is short. This asks it to do so
/// if the code that usually runs is short.
struct UnrollCheckedPass : llvm::PassInfoMixin<UnrollCheckedPass> {
  static llvm::PreservedAnalyses
  run(llvm::Loop &loop, llvm::LoopAnalysisManager &,
      llvm::LoopStandardAnalysisResults &analyses, llvm::LPMUpdater &);
};

} // namespace sarek

#endif // SAREK_LIB_CONVERSION_LLVM_UNROLLCHECKED_H
