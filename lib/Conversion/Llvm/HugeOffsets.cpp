// Finds the addresses that LLVM's alias analysis gets wrong.

#include "HugeOffsets.h"

#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace sarek {

/// LLVM looks through fewer steps of an address, and of an index.
static constexpr int kMaxSteps = 12;

/// Gives the sum in `index` whose constant is shifted to the top bits, or null.
static llvm::Instruction *findHugeSum(llvm::Value *index) {
  using namespace llvm::PatternMatch;
  uint64_t shift = 0;
  for (int step = 0; step < kMaxSteps; ++step) {
    auto *op = llvm::dyn_cast<llvm::Instruction>(index);
    const llvm::APInt *constant = nullptr;
    if (!op ||
        !(op->isCast() || match(op, m_BinOp(m_Value(), m_APInt(constant)))))
      break;
    if (op->getOpcode() == llvm::Instruction::Shl)
      shift += constant->getLimitedValue(64);
    else if (shift != 0 &&
             match(op, m_CombineOr(m_AddLike(m_Value(), m_Value()),
                                   m_Sub(m_Value(), m_Value()))) &&
             constant->getSignificantBits() + shift > 62)
      return op;
    index = op->getOperand(0);
  }
  return nullptr;
}

static bool hasHugeOffset(const llvm::Value *pointer) {
  for (int step = 0; step < kMaxSteps; ++step) {
    auto *address = llvm::dyn_cast<llvm::GetElementPtrInst>(
        pointer->stripPointerCastsForAliasAnalysis());
    if (!address)
      break;
    if (llvm::any_of(address->indices(), findHugeSum))
      return true;
    pointer = address->getPointerOperand();
  }
  return false;
}

namespace {
struct CarefulAA : llvm::AnalysisInfoMixin<CarefulAA> {
  struct Result : llvm::BasicAAResult {
    llvm::AliasResult alias(const llvm::MemoryLocation &first,
                            const llvm::MemoryLocation &second,
                            llvm::AAQueryInfo &query,
                            const llvm::Instruction *context) {
      if (hasHugeOffset(first.Ptr) || hasHugeOffset(second.Ptr))
        return llvm::AliasResult::MayAlias;
      return BasicAAResult::alias(first, second, query, context);
    }
  };

  static Result run(llvm::Function &function,
                    llvm::FunctionAnalysisManager &analyses) {
    return {llvm::BasicAA().run(function, analyses)};
  }

  // NOLINTNEXTLINE(readability-identifier-naming): LLVM asks for this name.
  static inline llvm::AnalysisKey Key;
};
} // namespace

void registerAliasAnalysis(llvm::FunctionAnalysisManager &analyses,
                           llvm::TargetMachine &machine) {
  analyses.registerPass([] { return CarefulAA(); });
  analyses.registerPass([&] {
    llvm::AAManager all;
    machine.registerEarlyDefaultAliasAnalyses(all);
    all.registerFunctionAnalysis<CarefulAA>();
    all.registerFunctionAnalysis<llvm::ScopedNoAliasAA>();
    all.registerModuleAnalysis<llvm::GlobalsAA>();
    machine.registerDefaultAliasAnalyses(all);
    return all;
  });
}

void allowHugeOffsetsToOverflow(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction))
      for (llvm::Value *index : address->indices())
        if (llvm::Instruction *sum = findHugeSum(index))
          sum->dropPoisonGeneratingFlags();
}

} // namespace sarek
