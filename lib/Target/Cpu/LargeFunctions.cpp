// Finds large functions, and cuts their long chains and blocks into pieces.

#include "LargeFunctions.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace sarek {

bool hasManySelects(llvm::Function &function) {
  constexpr int64_t kManySelects = 1000;
  auto isScalarSelect = [](llvm::Instruction &instruction) {
    return llvm::isa<llvm::SelectInst>(instruction) &&
           !instruction.getOperand(0)->getType()->isVectorTy();
  };
  return llvm::count_if(llvm::instructions(function), isScalarSelect) >
         kManySelects;
}

/// Passes a mask through a register, and through no instruction.
static void hide(llvm::Use &mask) {
  llvm::IRBuilder<> b(llvm::cast<llvm::Instruction>(mask.getUser()));
  auto *type = llvm::cast<llvm::FixedVectorType>(mask->getType());
  llvm::Type *bits = b.getIntNTy(type->getNumElements()),
             *word = b.getInt32Ty();
  llvm::CallInst *copy = b.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(word, word, false), "",
                           "=r,0", /*hasSideEffects=*/false),
      b.CreateZExt(b.CreateBitCast(b.CreateFreeze(mask), bits), word));
  copy->setDoesNotAccessMemory();
  copy->addFnAttr(llvm::Attribute::WillReturn);
  mask.set(b.CreateBitCast(b.CreateTrunc(copy, bits), type));
}

void cutChainsOfMasks(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  constexpr unsigned kLongChain = 16, kMostLanes = 32;
  llvm::DenseMap<llvm::Value *, unsigned> lengths;
  for (llvm::BasicBlock *block : llvm::ReversePostOrderTraversal(&function))
    for (llvm::Instruction &narrower : *block) {
      auto *type = llvm::dyn_cast<llvm::FixedVectorType>(narrower.getType());
      if (!type || type->getNumElements() > kMostLanes ||
          !llvm::isa<llvm::SelectInst>(narrower) ||
          !match(&narrower, m_LogicalAnd()))
        continue;
      llvm::Use &mask = narrower.getOperandUse(0);
      if (lengths.lookup(mask) == kLongChain)
        hide(mask);
      unsigned length = lengths.lookup(mask) + 1;
      lengths[&narrower] = length;
    }
}

/// LLVM does not join the pieces again, as their addresses are taken.
void cutLongBlocks(llvm::Function &function) {
  constexpr size_t kLongBlock = 4000, kPiece = 500;
  llvm::SmallVector<llvm::Instruction *> cuts;
  for (llvm::BasicBlock &block : function) {
    if (block.size() < kLongBlock)
      continue;
    size_t length = 0;
    for (llvm::Instruction &instruction : llvm::reverse(block)) {
      // These must stay in the block that they are in.
      if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction))
        break;
      if (++length % kPiece == 0)
        cuts.push_back(&instruction);
    }
  }
  for (llvm::Instruction *cut : cuts) {
    llvm::Constant *address =
        llvm::BlockAddress::get(cut->getParent()->splitBasicBlock(cut));
    // An address counts only if it is used. This section is never written.
    auto *user = new llvm::GlobalVariable(
        *function.getParent(), address->getType(), /*isConstant=*/true,
        llvm::GlobalValue::PrivateLinkage, address);
    user->setSection("llvm.metadata");
  }
}

} // namespace sarek
