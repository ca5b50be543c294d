// Hides from instruction selection the facts that it draws wrong code from.

#include "X86Bugs.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace sarek {

/// Where a store narrows its value and is known to be of one lane, the wide
/// element is written, over its neighbours. So no mask may be a constant, even
/// one of several lanes: the store may yet be split.
static void hideMask(llvm::IntrinsicInst &store) {
  llvm::Use &mask = store.getArgOperandUse(store.arg_size() - 1);
  if (!llvm::isa<llvm::Constant>(mask))
    return;
  llvm::BasicBlock &entry = store.getFunction()->getEntryBlock();
  llvm::IRBuilder<> b(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  unsigned lanes =
      llvm::cast<llvm::FixedVectorType>(mask->getType())->getNumElements();
  llvm::Type *word = b.getInt64Ty();
  auto *words = llvm::FixedVectorType::get(word, llvm::divideCeil(lanes, 64));
  llvm::Type *bits = b.getIntNTy(lanes),
             *padded = b.getIntNTy(64 * words->getNumElements());
  llvm::Value *all =
      b.CreateBitCast(b.CreateZExt(b.CreateBitCast(mask, bits), padded), words);
  for (uint64_t i = 0; i < words->getNumElements(); ++i) {
    llvm::CallInst *hidden = b.CreateCall(
        llvm::InlineAsm::get(llvm::FunctionType::get(word, word, false), "",
                             "=r,0", /*hasSideEffects=*/false),
        b.CreateExtractElement(all, i));
    hidden->setDoesNotAccessMemory();
    all = b.CreateInsertElement(all, hidden, i);
  }
  mask.set(b.CreateBitCast(b.CreateTrunc(b.CreateBitCast(all, padded), bits),
                           mask->getType()));
}

/// Where one operand of a minimum or maximum is known to be no NaN, the other
/// is tested for a quiet NaN only. A constant takes another way.
static void hideOperands(llvm::IntrinsicInst &extremum) {
  if (llvm::any_of(extremum.args(), llvm::IsaPred<llvm::Constant>))
    return;
  llvm::IRBuilder<> b(&extremum);
  for (llvm::Use &operand : extremum.args())
    operand.set(b.CreateArithmeticFence(operand, operand->getType()));
}

void avoidX86Bugs(llvm::Module &module, const llvm::TargetMachine &machine) {
  if (!machine.getTargetTriple().isX86() ||
      !machine.getMCSubtargetInfo()->checkFeatures("+avx512f"))
    return;
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (!call)
        continue;
      switch (call->getIntrinsicID()) {
      case llvm::Intrinsic::masked_store:
        hideMask(*call);
        break;
      case llvm::Intrinsic::minimum:
      case llvm::Intrinsic::maximum:
      case llvm::Intrinsic::minimumnum:
      case llvm::Intrinsic::maximumnum:
        hideOperands(*call);
        break;
      default:
        break;
      }
    }
}

} // namespace sarek
