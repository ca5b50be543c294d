// Measures a loop along the likely sides of its branches.

#include "UnrollChecked.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace sarek {

/// The most instructions of an unrolled loop: those that usually run, and all.
static constexpr size_t kMaxUsual = 400, kMaxTotal = 1500;

static size_t countInstructions(llvm::ArrayRef<llvm::BasicBlock *> blocks) {
  size_t count = 0;
  for (llvm::BasicBlock *block : blocks)
    count += std::distance(block->getFirstNonPHIIt(), block->end());
  return count;
}

static auto findUsualBlocks(llvm::Loop &loop) {
  llvm::SetVector<llvm::BasicBlock *> usual;
  usual.insert(loop.getHeader());
  for (size_t at = 0; at < usual.size(); ++at) {
    llvm::Instruction *exit = usual[at]->getTerminator();
    llvm::SmallVector<uint32_t> weights;
    bool isWeighted = llvm::extractBranchWeights(*exit, weights);
    for (auto [side, next] : llvm::enumerate(llvm::successors(exit)))
      if (loop.contains(next) &&
          (!isWeighted || weights[side] == *llvm::max_element(weights)))
        usual.insert(next);
  }
  return usual.takeVector();
}

llvm::PreservedAnalyses
UnrollCheckedPass::run(llvm::Loop &loop, llvm::LoopAnalysisManager &,
                       llvm::LoopStandardAnalysisResults &analyses,
                       llvm::LPMUpdater &) {
  auto usual = findUsualBlocks(loop);
  auto isInInnerLoop = [&](llvm::BasicBlock *block) {
    return analyses.LI.getLoopFor(block) != &loop;
  };
  if (usual.size() == loop.getNumBlocks() || llvm::any_of(usual, isInInnerLoop))
    return llvm::PreservedAnalyses::all();
  size_t trips = analyses.SE.getSmallConstantTripCount(&loop);
  if (trips != 0 && trips * countInstructions(usual) <= kMaxUsual &&
      trips * countInstructions(loop.getBlocks()) <= kMaxTotal)
    llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", trips);
  return llvm::PreservedAnalyses::all();
}

} // namespace sarek
