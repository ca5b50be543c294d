// Lowers arithmetic and control flow to the LLVM dialect.

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"
#include "sarek/Conversion/LlvmLowering.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/NumberTypes.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {

static Value callIntrinsic(Emitter &b, StringRef name, ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, operands.front().getType(),
                                       b.getStringAttr(name), operands)
      .getResult(0);
}

/// Whether `value` is arithmetic on f16s alone, which LLVM may do in f16.
static bool combinesHalves(Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->getNumRegions() == 0 &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           return isa_and_nonnull<arith::ExtFOp, arith::ConstantOp>(
               operand.getDefiningOp());
         });
}

static Value lowerScalar(Emitter &b, Operation *op) {
  // LLVM takes any integer with few significant bits to fit an f16, although
  // 2^16 overflows. The fence hides that a float has come from an integer.
  if (isa<arith::TruncFOp>(op) &&
      getElementTypeOrSelf(op->getResult(0)).isF16() &&
      !combinesHalves(op->getOperand(0)))
    op->setOperands(
        callIntrinsic(b, "llvm.arithmetic.fence", op->getOperands()));
  // Unlike `minnum`, these order the zeros and ignore every NaN.
  if (isa<arith::MinNumFOp, arith::MaxNumFOp>(op))
    return callIntrinsic(
        b, isa<arith::MinNumFOp>(op) ? "llvm.minimumnum" : "llvm.maximumnum",
        op->getOperands());
  return dropPromise(b, op);
}

Type toStoredType(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!isBitsOnlyFloat(element))
    return type;
  Type bits =
      IntegerType::get(type.getContext(), element.getIntOrFloatBitWidth());
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(bits) : bits;
}

/// By now a float such as bf16 is only moved. LLVM would do even that through
/// f32 on some targets, with calls into a library, or flushing denormals.
static void moveFloatsAsBits(FunctionOpInterface function) {
  function->walk([](Block *block) {
    for (Value argument : block->getArguments())
      argument.setType(toStoredType(argument.getType()));
    for (Operation &op : *block)
      for (Value result : op.getResults())
        result.setType(toStoredType(result.getType()));
  });
  function->walk([](arith::ConstantOp constant) {
    Type type = constant.getType();
    TypedAttr value = constant.getValue();
    if (value.getType() == type)
      return;
    if (auto scalar = dyn_cast<FloatAttr>(value))
      value = IntegerAttr::get(type, scalar.getValue().bitcastToAPInt());
    else
      value =
          cast<DenseElementsAttr>(value).bitcast(getElementTypeOrSelf(type));
    constant.setValueAttr(value);
  });
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(), {}));
}

void lowerScalars(FunctionOpInterface function) {
  moveFloatsAsBits(function);
  rewriteValues(function, lowerScalar);
}

/// Backwards, as each op moves the rest of its block into a new one.
static LogicalResult lowerControlFlow(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumRegions() != 0 &&
        isa_and_present<scf::SCFDialect>(op->getDialect()))
      ops.push_back(op);
  });
  RewritePatternSet patterns(root->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  PatternRewriter rewriter(root->getContext());
  for (Operation *op : ops)
    if (failed(applicator.matchAndRewrite(op, rewriter)))
      return op->emitOpError("cannot be lowered to branches");
  return success();
}

LogicalResult convertToLLVM(ArrayRef<Operation *> roots,
                            LLVMTypeConverter &converter,
                            RewritePatternSet patterns,
                            ArrayRef<StringRef> targetDialects) {
  MLIRContext *context = patterns.getContext();
  for (Operation *root : roots)
    if (failed(lowerControlFlow(root)))
      return failure();

  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  // These win over patterns that would call a device library.
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false,
                                       /*benefit=*/10);
  LLVMConversionTarget lowered(*context);
  for (StringRef dialect : targetDialects)
    lowered.addLegalDialect(dialect);
  lowered.addLegalOp<gpu::GPUModuleOp>();
  ConversionConfig config;
  config.allowPatternRollback = false;
  Operation *parent = roots.front()->getParentOp();
  if (failed(applyFullConversion(roots, lowered, std::move(patterns), config)))
    return failure();
  reconcileUnrealizedCasts(collectOps<UnrealizedConversionCastOp>(parent));
  return success();
}

} // namespace sarek
