// Lowers a `gpu.module` of kernels to the NVVM dialect.

#include "TensorMaps.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/Pass.h"
#include "sarek/Analysis/Counters.h"
#include "sarek/Conversion/LlvmLowering.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_CONVERTSAREKTONVVMPASS
#include "Passes.h.inc"

static constexpr unsigned kGlobalSpace = 1, kSharedSpace = 3;

/// Neither LLVM nor ptxas can see that this changes nothing.
static void hide(OpOperand &operand) {
  Emitter b(operand.getOwner());
  Type type = operand.get().getType(), word = b.getI32Type();
  Type integer = b.getIntegerType(getBitWidth(type));
  Value zero =
      LLVM::InlineAsmOp::create(
          b, word, ValueRange(),
          "mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31;", "=r",
          /*has_side_effects=*/false, /*is_align_stack=*/false,
          LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr())
          .getResult(0);
  Value bits = b.bitcast(operand.get(), integer);
  operand.set(b.bitcast(b.bitXor(bits, b.resize(zero, integer, false)), type));
}

static Value lowerApproximation(Emitter &b, ApproxOp op) {
  static constexpr std::array<StringLiteral, 7> kInstructions{
      "ex2", "lg2", "rsqrt", "rcp", "sqrt", "sin", "cos"};
  Approximation function = op.getFunction();
  // ptxas would fold it, and to other bits than the instruction gives.
  if (matchPattern(op.getValue(), m_Constant()))
    hide(op.getValueMutable());
  // LLVM has the reciprocal only in its flushing form.
  if (function == Approximation::Rcp && !op.getFlush())
    return LLVM::CallIntrinsicOp::create(
               b, op.getType(), b.getStringAttr("llvm.nvvm.div.approx.f"),
               ValueRange{b.like(op, 1), op.getValue()})
        .getResult(0);
  StringAttr name = b.getStringAttr(
      "llvm.nvvm." + kInstructions[static_cast<size_t>(function)] + ".approx" +
      (op.getFlush() ? ".ftz" : "") +
      (function == Approximation::Exp2 ? ".f32" : ".f"));
  return LLVM::CallIntrinsicOp::create(b, op.getType(), name, op.getValue())
      .getResult(0);
}

/// PTX has no 8-bit registers, and takes narrow floats as their bits.
static Type getRegisterType(Type type) {
  unsigned width = getBitWidth(type);
  return width == 8 || width == 16 ? IntegerType::get(type.getContext(), 16)
                                   : type;
}

static StringRef getConstraint(Type type) {
  if (isa<FloatType>(type))
    return type.isF32() ? "f" : "d";
  switch (getBitWidth(type)) {
  case 1:
    return "b";
  case 16:
    return "h";
  default:
    return getBitWidth(type) == 32 ? "r" : "l";
  }
}

static Value changeType(Emitter &b, Value value, Type type) {
  return getBitWidth(value.getType()) == getBitWidth(type)
             ? b.bitcast(value, type)
             : b.resize(value, type, /*isSigned=*/false);
}

namespace {
struct InlinePtx {
  StringRef text;
  bool hasEffects, touchesMemory;
  /// The number of inputs that share the registers of the results.
  unsigned tied = 0;
};
} // namespace

static Values lowerInlinePtx(Emitter &b, Operation *op, const InlinePtx &ptx) {
  SmallVector<std::string> constraints;
  SmallVector<Type> outputs;
  for (Type type : op->getResultTypes()) {
    outputs.push_back(getRegisterType(type));
    constraints.push_back(("=" + getConstraint(outputs.back())).str());
  }
  Values inputs;
  for (auto [i, input] : llvm::enumerate(op->getOperands())) {
    inputs.push_back(changeType(b, input, getRegisterType(input.getType())));
    constraints.push_back(i < ptx.tied
                              ? std::to_string(i)
                              : getConstraint(inputs.back().getType()).str());
  }
  if (ptx.touchesMemory)
    constraints.push_back("~{memory}");
  Type packed = outputs.size() > 1
                    ? LLVM::LLVMStructType::getLiteral(b.getContext(), outputs)
                    : (outputs.empty() ? Type() : outputs.front());
  auto assembly = LLVM::InlineAsmOp::create(
      b, packed, inputs, ptx.text, llvm::join(constraints, ","), ptx.hasEffects,
      /*is_align_stack=*/false, LLVM::tailcallkind::TailCallKind::None,
      LLVM::AsmDialectAttr(), ArrayAttr());
  Values results;
  for (auto [i, type] : llvm::enumerate(op->getResultTypes())) {
    Value value = assembly.getRes();
    if (outputs.size() > 1)
      value = LLVM::ExtractValueOp::create(b, value, static_cast<int64_t>(i));
    results.push_back(changeType(b, value, type));
  }
  return results;
}

static std::optional<Values> lowerIntrinsic(Emitter &b, Operation *op) {
  // The warp check has shown that every lane is there. PTX does not wait for
  // those that a partial warp lacks, and does not count their votes.
  auto vote = [&](Type type, NVVM::VoteSyncKind kind) -> Value {
    return NVVM::VoteSyncOp::create(b, type, b.i32(-1), op->getOperand(0),
                                    kind);
  };
  if (auto poll = dyn_cast<VoteOp>(op))
    return Values{vote(poll.getType(), poll.getKind() == VoteKind::Any
                                           ? NVVM::VoteSyncKind::any
                                           : NVVM::VoteSyncKind::all)};
  if (isa<BallotOp>(op))
    return Values{b.resize(vote(b.getI32Type(), NVVM::VoteSyncKind::ballot),
                           b.getI64Type(), /*isSigned=*/false)};
  if (isa<WarpBarrierOp>(op)) {
    NVVM::SyncWarpOp::create(b, b.i32(-1));
    return Values();
  }
  if (auto approximation = dyn_cast<ApproxOp>(op))
    return Values{lowerApproximation(b, approximation)};
  if (auto native = dyn_cast<NativeOp>(op);
      native && native.getBodies().size() == 1)
    return lowerInlinePtx(
        b, op,
        {cast<StringAttr>(native.getBodies().begin()->getValue()),
         /*hasEffects=*/true,
         native.getConvergence() == Convergence::Synchronizing});
  if (auto own = dyn_cast<InstructionOp>(op))
    return lowerInlinePtx(
        b, op, {own.getText(), !own.getPure(), !own.getPure(), own.getTied()});
  return std::nullopt;
}

static LogicalResult checkParameters(gpu::GPUFuncOp function) {
  constexpr int64_t kMaxBytes = 4096, kPointerBytes = 8;
  int64_t bytes = 0;
  for (Type type : function.getArgumentTypes()) {
    int64_t size = isa<MemRefType>(type) ? kPointerBytes : getByteSize(type);
    bytes = llvm::alignTo(bytes, size) + size;
  }
  if (bytes <= kMaxBytes)
    return success();
  return refuse(function.getLoc(), Refusal::Unsupported)
         << "the parameters of kernel '" << function.getName() << "' take "
         << bytes << " bytes, but CUDA allows " << kMaxBytes
         << "; pass large values in an array";
}

static void lowerFunction(gpu::GPUFuncOp function) {
  for (Operation *step : findStepsThatMayWrap(function))
    hide(step->getOpOperand(1));
  MemoryModel model{kGlobalSpace, "block", "device",
                    /*concurrentThreads=*/true};
  lowerBuffers(function, model, [&](Emitter &b, Operation *array) -> Value {
    if (isa<SharedOp>(array))
      return createGlobal(b, function, array, kSharedSpace);
    MemRefType type = cast<LocalOp>(array).getType();
    return LLVM::AllocaOp::create(
        b, LLVM::LLVMPointerType::get(b.getContext()),
        LLVM::LLVMArrayType::get(toStoredType(type.getElementType()),
                                 std::max<int64_t>(type.getNumElements(), 1)),
        b.i32(1), kArrayAlignment);
  });
  rewriteOps(function, lowerIntrinsic);
  lowerScalars(function);
}

namespace {
struct ConvertSarekToNVVMPass
    : impl::ConvertSarekToNVVMPassBase<ConvertSarekToNVVMPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    if (!module.getName().starts_with("sarek_kernels"))
      return;
    if (failed(requireCoreForm(module)))
      return signalPassFailure();
    SmallVector<Operation *> functions;
    SmallVector<std::pair<StringAttr, unsigned>> maps;
    for (gpu::GPUFuncOp function : collectOps<gpu::GPUFuncOp>(module)) {
      if (failed(checkParameters(function)))
        return signalPassFailure();
      maps.emplace_back(function.getNameAttr(), cuda::addTensorMaps(function));
      lowerFunction(function);
      functions.push_back(function);
    }
    LLVMTypeConverter converter(&getContext());
    configureGpuToNVVMTypeConverter(converter);
    RewritePatternSet patterns(&getContext());
    populateGpuToNVVMConversionPatterns(converter, patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    if (!functions.empty() &&
        failed(
            convertToLLVM(functions, converter, std::move(patterns), {"nvvm"})))
      return signalPassFailure();
    // The conversion would drop these attributes.
    for (auto [name, count] : maps)
      cuda::describeTensorMaps(module.lookupSymbol<LLVM::LLVMFuncOp>(name),
                               count);
  }
};
} // namespace

} // namespace sarek
