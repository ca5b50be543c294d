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

void lowerScalars(Operation *root) {
  root->walk([](Operation *op) {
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
