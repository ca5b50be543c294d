// Takes the minimum or maximum of two vectors in one instruction of AVX-512.

#include "RangeInstructions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace sarek {

static constexpr auto kRange = llvm::Intrinsic::x86_avx512_mask_range_ps_512;
static constexpr unsigned kLanes = 16;
/// The sign is that of the chosen operand, and the rounding mode the usual one.
static constexpr unsigned kMinimum = 4, kMaximum = 5, kUsualRounding = 4;

/// Whether `value` can hold no signalling NaN.
static bool isQuiet(llvm::Value *value) {
  if (auto *select = llvm::dyn_cast<llvm::SelectInst>(value))
    return llvm::all_of(
        llvm::drop_begin(select->operands()), [](llvm::Value *side) {
          return !llvm::isa<llvm::SelectInst>(side) && isQuiet(side);
        });
  auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  return call && call->getIntrinsicID() == kRange;
}

void useRangeInstructions(llvm::Module &module,
                          const llvm::TargetMachine &machine) {
  if (!machine.getTargetTriple().isX86() ||
      !machine.getMCSubtargetInfo()->checkFeatures("+avx512dq"))
    return;
  for (llvm::Function &function : module.getFunctionDefs())
    for (llvm::Instruction &instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      auto *type = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType());
      if (!call || !type || !type->getElementType()->isFloatTy() ||
          type->getNumElements() != kLanes)
        continue;
      bool isMinimum = call->getIntrinsicID() == llvm::Intrinsic::minimumnum;
      if ((!isMinimum &&
           call->getIntrinsicID() != llvm::Intrinsic::maximumnum) ||
          llvm::any_of(call->args(), llvm::IsaPred<llvm::Constant>))
        continue;
      llvm::IRBuilder<> b(call);
      // An operand's range with itself is the operand, with its NaNs quiet.
      auto range = [&](llvm::Value *x, llvm::Value *y) {
        return b.CreateIntrinsic(
            kRange, {x, y, b.getInt32(isMinimum ? kMinimum : kMaximum), x,
                     b.getInt16(-1), b.getInt32(kUsualRounding)});
      };
      std::array<llvm::Value *, 2> operands{};
      for (auto [operand, given] : llvm::zip(operands, call->args()))
        operand = isQuiet(given) ? given.get() : range(given, given);
      call->replaceAllUsesWith(range(operands[0], operands[1]));
      call->eraseFromParent();
    }
}

} // namespace sarek
