// Finds large functions, and cuts their long chains and blocks into pieces.

#include "LargeFunctions.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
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

namespace {
/// A masked load, store, gather or scatter.
struct MaskedAccess {
  explicit MaskedAccess(llvm::IntrinsicInst *call)
      : call(call), loads(!call->getType()->isVoidTy()),
        address(call->getArgOperand(loads ? 0 : 1)),
        mask(call->getArgOperand(loads ? 1 : 2)),
        values(call->getArgOperand(loads ? 2 : 0)),
        type(llvm::cast<llvm::FixedVectorType>(values->getType())) {}

  bool isNative(const llvm::TargetTransformInfo &target) const {
    llvm::Align align = call->getParamAlign(loads ? 0 : 1).valueOrOne();
    if (!address->getType()->isVectorTy())
      return loads ? target.isLegalMaskedLoad(type, align, 0)
                   : target.isLegalMaskedStore(type, align, 0);
    return loads ? target.isLegalMaskedGather(type, align) &&
                       !target.forceScalarizeMaskedGather(type, align)
                 : target.isLegalMaskedScatter(type, align) &&
                       !target.forceScalarizeMaskedScatter(type, align);
  }

  void unmask(llvm::Value *spare) const {
    llvm::IRBuilder<> b(call);
    llvm::Type *element = type->getElementType();
    llvm::Value *loaded = values;
    for (uint64_t lane = 0; lane < type->getNumElements(); ++lane) {
      llvm::Value *own = address->getType()->isVectorTy()
                             ? b.CreateExtractElement(address, lane)
                             : b.CreateConstGEP1_64(element, address, lane);
      auto *at = b.CreateSelect(b.CreateExtractElement(mask, lane), own, spare);
      // Otherwise LLVM may turn it back into a branch.
      if (auto *choice = llvm::dyn_cast<llvm::SelectInst>(at))
        choice->setMetadata(llvm::LLVMContext::MD_unpredictable,
                            llvm::MDNode::get(b.getContext(), {}));
      if (loads)
        loaded = b.CreateInsertElement(
            loaded, b.CreateAlignedLoad(element, at, llvm::Align()), lane);
      else
        b.CreateAlignedStore(b.CreateExtractElement(values, lane), at,
                             llvm::Align());
    }
    if (loads)
      call->replaceAllUsesWith(b.CreateSelect(mask, loaded, values));
    call->eraseFromParent();
  }

  llvm::IntrinsicInst *call;
  bool loads;
  llvm::Value *address, *mask, *values;
  llvm::FixedVectorType *type;
};
} // namespace

void unmaskLanes(llvm::Function &function, const llvm::TargetMachine &machine) {
  using namespace llvm::Intrinsic;
  constexpr size_t kManyAccesses = 100;
  llvm::TargetTransformInfo target = machine.getTargetTransformInfo(function);
  llvm::SmallVector<llvm::IntrinsicInst *> calls;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
        call && llvm::is_contained(
                    {masked_load, masked_store, masked_gather, masked_scatter},
                    call->getIntrinsicID()))
      if (MaskedAccess access(call);
          !llvm::isa<llvm::Constant>(access.mask) && !access.isNative(target))
        calls.push_back(call);
  if (calls.size() < kManyAccesses)
    return;
  llvm::IRBuilder<> b(&function.getEntryBlock().front());
  llvm::Value *spare = b.CreateAlloca(b.getInt128Ty());
  // One may be an operand of another, so each is read just before its turn.
  for (llvm::IntrinsicInst *call : calls)
    MaskedAccess(call).unmask(spare);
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
