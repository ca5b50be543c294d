// Lowers arithmetic and control flow to the LLVM dialect.

#include "Lowering.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Transforms/DialectConversion.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

static Value lowerScalar(Emitter &b, Operation *op) {
  if (auto wide = dyn_cast<WidenOp>(op))
    return arith::ExtSIOp::create(b, wide.getType(), wide.getValue());
  if (auto undefined = dyn_cast<UndefOp>(op))
    return b.constant(undefined.getType(), 0);
  if (auto promise = dyn_cast<AssumeUniformOp>(op))
    return promise.getValue();
  // Unlike `minnum`, these order the zeros and ignore every NaN.
  if (isa<arith::MinNumFOp, arith::MaxNumFOp>(op))
    return LLVM::CallIntrinsicOp::create(
               b, op->getResult(0).getType(),
               b.getStringAttr(isa<arith::MinNumFOp>(op) ? "llvm.minimumnum"
                                                         : "llvm.maximumnum"),
               op->getOperands())
        .getResult(0);
  return {};
}

static Type toBitsIfBFloat(Type type) {
  if (!getElementTypeOrSelf(type).isBF16())
    return type;
  Type bits = IntegerType::get(type.getContext(), 16);
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(bits) : bits;
}

/// By now a bf16 is only ever moved. LLVM would do even that through f32 on
/// some targets, with calls into a library, or flushing denormals.
static void moveBFloatsAsBits(FunctionOpInterface function) {
  function->walk([](Block *block) {
    for (Value argument : block->getArguments())
      argument.setType(toBitsIfBFloat(argument.getType()));
    for (Operation &op : *block)
      for (Value result : op.getResults())
        result.setType(toBitsIfBFloat(result.getType()));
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
  moveBFloatsAsBits(function);
  function->walk([](Operation *op) {
    Emitter b(op);
    if (Value result = lowerScalar(b, op)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
}

LogicalResult convertToLLVM(ArrayRef<Operation *> roots,
                            LLVMTypeConverter &converter,
                            RewritePatternSet patterns) {
  MLIRContext *context = patterns.getContext();
  ConversionConfig config;
  config.allowPatternRollback = false;

  RewritePatternSet control(context);
  populateSCFToControlFlowConversionPatterns(control);
  ConversionTarget unstructured(*context);
  unstructured.addIllegalDialect<scf::SCFDialect>();
  unstructured.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  if (failed(applyPartialConversion(roots, unstructured, std::move(control),
                                    config)))
    return failure();

  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  // These win over patterns that would call a device library.
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false,
                                       /*benefit=*/10);
  LLVMConversionTarget lowered(*context);
  lowered.addLegalDialect("nvvm");
  lowered.addLegalOp<gpu::GPUModuleOp>();
  Operation *parent = roots.front()->getParentOp();
  if (failed(applyFullConversion(roots, lowered, std::move(patterns), config)))
    return failure();
  reconcileUnrealizedCasts(collectOps<UnrealizedConversionCastOp>(parent));
  return success();
}

} // namespace sarek
