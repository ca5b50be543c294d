// Lowers vectorized kernels to the LLVM dialect, each with an entry point.

#include "BlockFunction.h"
#include "Passes.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "sarek-abi/Cpu.h"
#include "sarek/Conversion/LlvmLowering.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_CONVERTSAREKTOCPULLVMPASS
#include "Passes.h.inc"

static_assert(sizeof(abi::CpuRange) == kRangeArguments * sizeof(int32_t) &&
              offsetof(abi::CpuRange, beginX) == kBeginX * sizeof(int32_t));

static int64_t getPaddedBytes(Operation *array) {
  auto type = cast<MemRefType>(array->getResult(0).getType());
  return llvm::alignTo(type.getNumElements() *
                           getByteSize(type.getElementType()),
                       abi::kCpuScratchAlignment);
}

/// Unpacks the slots and the range, and cuts the scratch memory into arrays.
static void createEntry(func::FuncOp blocks, StringRef kernel, size_t slotCount,
                        ArrayRef<int64_t> arrayOffsets) {
  Emitter b(blocks);
  Type pointer = LLVM::LLVMPointerType::get(b.getContext());
  auto entry =
      func::FuncOp::create(b, getPrefixedEntry(kernel),
                           b.getFunctionType({pointer, pointer, pointer}, {}));
  entry->setAttr(kKernelAttribute, b.getUnitAttr());
  b.setInsertionPointToStart(entry.addEntryBlock());
  auto at = [&](unsigned argument, int64_t bytes) -> Value {
    return LLVM::GEPOp::create(b, pointer, b.getI8Type(),
                               entry.getArgument(argument), b.i64(bytes));
  };
  Values arguments;
  for (auto [i, type] :
       llvm::enumerate(blocks.getArgumentTypes().take_front(slotCount)))
    arguments.push_back(LLVM::LoadOp::create(b, type, at(0, 8 * i)));
  for (int64_t i = 0; i < kRangeArguments; ++i)
    arguments.push_back(LLVM::LoadOp::create(b, b.getI32Type(), at(1, 4 * i)));
  for (int64_t offset : arrayOffsets)
    arguments.push_back(at(2, offset));
  func::CallOp::create(b, blocks, arguments);
  func::ReturnOp::create(b);
}

/// The call at the end of a rare side keeps LLVM from merging that side's last
/// instructions with those of the usual one, which would cost it moves.
static Value lowerLikely(Emitter &b, Operation *op) {
  if (!isa<LikelyOp>(op))
    return {};
  for (Operation *user : op->getUsers())
    if (auto branch = dyn_cast<scf::IfOp>(user); branch && branch.elseBlock()) {
      Emitter end(branch.elseYield());
      LLVM::CallIntrinsicOp::create(end, end.getStringAttr("llvm.sideeffect"),
                                    ValueRange());
    }
  return LLVM::ExpectOp::create(b, op->getOperand(0), b.i1(true));
}

/// Each array is an argument of its own, so that LLVM knows it from the others.
/// But the saved values share one, as they may be more than there are
/// registers. Returns the bytes of scratch memory that the arrays take.
static int64_t lowerFunction(func::FuncOp blocks, StringRef kernel) {
  size_t slotCount = blocks.getNumArguments() - kRangeArguments;
  SmallVector<int64_t> offsets;
  int64_t used = 0, firstSaved = 0;
  Value saved;
  lowerBuffers(
      blocks, MemoryModel(), [&](Emitter &b, Operation *array) -> Value {
        Type pointer = LLVM::LLVMPointerType::get(b.getContext());
        bool isSaved = array->hasAttr(kSavedAttribute);
        int64_t offset = used;
        // A further line keeps arrays of one size out of each other's cache
        // sets.
        used +=
            getPaddedBytes(array) + (isSaved ? abi::kCpuScratchAlignment : 0);
        if (isSaved && saved)
          return LLVM::GEPOp::create(b, pointer, b.getI8Type(), saved,
                                     b.i64(offset - firstSaved));
        offsets.push_back(offset);
        NamedAttrList attributes;
        attributes.set(LLVM::LLVMDialect::getNoAliasAttrName(),
                       b.getUnitAttr());
        attributes.set(LLVM::LLVMDialect::getAlignAttrName(),
                       b.getI64IntegerAttr(abi::kCpuScratchAlignment));
        (void)blocks.insertArgument(blocks.getNumArguments(), pointer,
                                    attributes.getDictionary(b.getContext()),
                                    array->getLoc());
        if (isSaved)
          std::tie(saved, firstSaved) =
              std::tuple(blocks.getArguments().back(), offset);
        return blocks.getArguments().back();
      });
  rewriteValues(blocks, lowerLikely);
  lowerScalars(blocks);
  blocks->setAttr(
      "llvm.linkage",
      LLVM::LinkageAttr::get(blocks.getContext(), LLVM::Linkage::Internal));
  createEntry(blocks, kernel, slotCount, offsets);
  return used;
}

namespace {
struct ConvertSarekToCpuLLVMPass
    : impl::ConvertSarekToCpuLLVMPassBase<ConvertSarekToCpuLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (func::FuncOp function : collectOps<func::FuncOp>(module)) {
      auto kernel = function->getAttrOfType<StringAttr>(kKernelAttribute);
      if (!kernel)
        continue;
      int64_t scratchBytes = lowerFunction(function, kernel);
      for (abi::Signature &signature : signatures)
        if (signature.name == kernel.getValue())
          signature.scratchBytes = scratchBytes;
    }
    SmallVector<Operation *> functions;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (function->removeAttr(kKernelAttribute))
        functions.push_back(function);
    if (functions.empty())
      return;

    LLVMTypeConverter converter(&getContext());
    RewritePatternSet patterns(&getContext());
    populateFuncToLLVMConversionPatterns(converter, patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    if (failed(convertToLLVM(functions, converter, std::move(patterns))))
      signalPassFailure();
  }

  MutableArrayRef<abi::Signature> signatures;
};
} // namespace

std::unique_ptr<Pass>
createConvertSarekToCpuLLVMPass(MutableArrayRef<abi::Signature> signatures) {
  auto pass = std::make_unique<ConvertSarekToCpuLLVMPass>();
  pass->signatures = signatures;
  return pass;
}

} // namespace sarek
