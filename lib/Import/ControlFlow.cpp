// Reduces affine ops, branches between blocks and parallel loops to `scf`.

#include "Steps.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/RegionUtils.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek::import {

static Replacement lowerIndexOp(Emitter &b, Operation *op) {
  if (!isa_and_nonnull<index::IndexDialect>(op->getDialect()))
    return std::nullopt;
  Type type = op->getResult(0).getType();
  if (auto constant = dyn_cast<index::ConstantOp>(op))
    return Values{b.constant(type, constant.getValue())};
  if (auto constant = dyn_cast<index::BoolConstantOp>(op))
    return Values{b.i1(constant.getValue())};
  if (isa<index::SizeOfOp>(op))
    return Values{b.constant(type, 64)};
  if (isa<index::CastSOp, index::CastUOp>(op))
    return Values{b.resize(op->getOperand(0), type, isa<index::CastSOp>(op))};
  if (auto test = dyn_cast<index::CmpOp>(op))
    return Values{
        b.compare(*arith::symbolizeCmpIPredicate(stringifyEnum(test.getPred())),
                  test.getLhs(), test.getRhs())};
  // Each of the rest has a twin whose name ends in one more letter.
  OperationState state(op->getLoc(),
                       ("arith." + op->getName().stripDialect() + "i").str(),
                       op->getOperands(), type);
  return b.OpBuilder::create(state)->getResults();
}

LogicalResult lowerIndexing(Operation *root) {
  rewriteOps(root, lowerIndexOp);
  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  ConversionTarget target(*context);
  target.addIllegalDialect<affine::AffineDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  return applyPartialConversion(root, target, std::move(patterns));
}

namespace {
/// Upstream ends a region after an endless loop only in a `func.func`.
struct Structuring : ControlFlowToSCFTransformation {
  FailureOr<Operation *> createUnreachableTerminator(Location loc,
                                                     OpBuilder &builder,
                                                     Region &region) override {
    auto function = dyn_cast<gpu::GPUFuncOp>(region.getParentOp());
    if (!function)
      return ControlFlowToSCFTransformation::createUnreachableTerminator(
          loc, builder, region);
    Values results;
    for (Type type : function.getResultTypes())
      results.push_back(getUndefValue(loc, builder, type));
    return gpu::ReturnOp::create(builder, loc, results).getOperation();
  }
};
} // namespace

/// Builds the loops of `op` that `counters` has none for yet. Upstream's
/// version takes no reductions.
static Values serialize(Emitter &b, scf::ParallelOp op, Values counters,
                        ValueRange carried) {
  size_t axis = counters.size();
  if (axis < op.getNumLoops())
    return b.forLoop(op.getLowerBound()[axis], op.getUpperBound()[axis],
                     op.getStep()[axis], carried,
                     [&](Value counter, ValueRange inner) {
                       counters.push_back(counter);
                       return serialize(b, op, counters, inner);
                     });
  // The body takes in its reductions, and then yields the new totals.
  auto reduce = cast<scf::ReduceOp>(op.getBody()->getTerminator());
  Emitter end(reduce);
  for (auto [region, total, part] :
       llvm::zip(reduce.getReductions(), carried, reduce->getOpOperands()))
    part.set(inlineBlock(end, region.front(), {total, part.get()}).front());
  return inlineBlock(b, *op.getBody(), counters);
}

LogicalResult structureControlFlow(Operation *function) {
  IRRewriter rewriter(function->getContext());
  (void)eraseUnreachableBlocks(rewriter, function->getRegions());
  Structuring structuring;
  DominanceInfo dominance;
  WalkResult lifted = function->walk([&](Operation *op) {
    for (Region &region : op->getRegions())
      if (failed(transformCFGToSCF(region, structuring, dominance)))
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  if (lifted.wasInterrupted())
    return failure();
  if (Region &body = function->getRegion(0);
      !body.empty() && !body.hasOneBlock())
    return body.back().back().emitError("'")
           << body.back().back().getName() << "' cannot be used in a kernel";

  for (scf::ForallOp loop : collectOps<scf::ForallOp>(function))
    if (loop.getNumResults() == 0 && !loop.getMapping() &&
        failed(scf::forallToForLoop(rewriter, loop)))
      return failure();
  rewriteOps(function, [](Emitter &b, Operation *op) -> Replacement {
    if (auto loop = dyn_cast<scf::ParallelOp>(op))
      return serialize(b, loop, {}, loop.getInitVals());
    if (auto scope = dyn_cast<memref::AllocaScopeOp>(op))
      return inlineBlock(b, *scope.getBody());
    return std::nullopt;
  });
  return success();
}

} // namespace sarek::import
