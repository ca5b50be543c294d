// Folds and canonical forms that involve the dialect's ops.

#include "mlir/IR/PatternMatch.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

OpFoldResult WidenOp::fold(FoldAdaptor adaptor) {
  auto constant = dyn_cast_or_null<IntegerAttr>(adaptor.getValue());
  if (!constant)
    return {};
  return IntegerAttr::get(getType(), constant.getInt());
}

OpFoldResult FromEndOp::fold(FoldAdaptor adaptor) {
  auto index = dyn_cast_or_null<IntegerAttr>(adaptor.getIndex());
  auto size = dyn_cast_or_null<IntegerAttr>(adaptor.getSize());
  if (!index || (index.getInt() < 0 && !size))
    return {};
  if (index.getInt() >= 0)
    return index;
  APInt moved = index.getValue() + size.getValue();
  return moved.ult(size.getValue()) ? IntegerAttr::get(getType(), moved)
                                    : index;
}

OpFoldResult GuardOp::fold(FoldAdaptor) {
  return matchPattern(getCondition(), m_One()) ? getIndex() : OpFoldResult();
}

OpFoldResult LikelyOp::fold(FoldAdaptor adaptor) {
  return adaptor.getCondition();
}

static LogicalResult dropUndefinedChoice(arith::SelectOp select,
                                         PatternRewriter &rewriter) {
  if (select.getTrueValue().getDefiningOp<UndefOp>())
    rewriter.replaceOp(select, select.getFalseValue());
  else if (select.getFalseValue().getDefiningOp<UndefOp>())
    rewriter.replaceOp(select, select.getTrueValue());
  else
    return failure();
  return success();
}

static LogicalResult undoWidening(arith::TruncIOp truncation,
                                  PatternRewriter &rewriter) {
  auto widen = truncation.getIn().getDefiningOp<WidenOp>();
  if (!widen || !truncation.getType().isInteger(32))
    return failure();
  rewriter.replaceOp(truncation, widen.getValue());
  return success();
}

/// The i32 that `value` is the sign extension of, as a value or a constant.
static OpFoldResult getNarrowSource(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<WidenOp, arith::ExtSIOp>(op) &&
      op->getOperand(0).getType().isInteger(32))
    return op->getOperand(0);
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)) &&
      constant.isSignedIntN(32))
    return IntegerAttr::get(IntegerType::get(value.getContext(), 32),
                            constant.trunc(32));
  return {};
}

/// Sign extension keeps both the signed and the unsigned order, and narrow
/// comparisons take half the SIMD lanes.
static LogicalResult narrowComparison(arith::CmpIOp compare,
                                      PatternRewriter &rewriter) {
  if (!compare.getLhs().getDefiningOp<WidenOp>() &&
      !compare.getRhs().getDefiningOp<WidenOp>())
    return failure();
  OpFoldResult lhs = getNarrowSource(compare.getLhs());
  OpFoldResult rhs = getNarrowSource(compare.getRhs());
  if (!lhs || !rhs)
    return failure();
  auto materialize = [&](OpFoldResult source) -> Value {
    if (auto value = dyn_cast<Value>(source))
      return value;
    return arith::ConstantOp::create(rewriter, compare.getLoc(),
                                     cast<TypedAttr>(cast<Attribute>(source)));
  };
  Value left = materialize(lhs);
  Value right = materialize(rhs);
  rewriter.replaceOpWithNewOp<arith::CmpIOp>(compare, compare.getPredicate(),
                                             left, right);
  return success();
}

/// The operand that makes upstream miscount the trips of `loop`: it reads the
/// step, and the distance of constant bounds, as signed numbers.
static OpOperand *findMisreadOperand(scf::ForOp loop) {
  APInt begin, end, step;
  if (loop.getUnsignedCmp() &&
      matchPattern(loop.getStep(), m_ConstantInt(&step)) && step.isNegative())
    return &loop.getStepMutable();
  if (matchPattern(loop.getLowerBound(), m_ConstantInt(&begin)) &&
      matchPattern(loop.getUpperBound(), m_ConstantInt(&end)) &&
      (loop.getUnsignedCmp() ? begin.ult(end) : begin.slt(end)) &&
      (end - begin).isNegative())
    return &loop.getLowerBoundMutable();
  return nullptr;
}

static bool isInKernelCode(Operation *op) {
  return isa_and_nonnull<KernelOp, FuncOp>(
      op->getParentOfType<FunctionOpInterface>().getOperation());
}

/// Upstream leaves alone a constant that it cannot see.
static LogicalResult hideMisreadOperand(scf::ForOp loop,
                                        PatternRewriter &rewriter) {
  OpOperand *operand = findMisreadOperand(loop);
  if (!operand || !isInKernelCode(loop))
    return failure();
  Value hidden =
      AssumeUniformOp::create(rewriter, loop.getLoc(), operand->get());
  rewriter.modifyOpInPlace(loop, [&] { operand->set(hidden); });
  return success();
}

/// Upstream merges a conversion from an integer with a narrowing, and so loses
/// the first rounding. It does not see through `copysign(x, x)`.
static LogicalResult keepFirstRounding(arith::TruncFOp narrowing,
                                       PatternRewriter &rewriter) {
  Value wide = narrowing.getIn();
  Operation *conversion = wide.getDefiningOp();
  if (!isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(conversion) ||
      !isInKernelCode(narrowing))
    return failure();
  Value integer = conversion->getOperand(0);
  if (Operation *source = integer.getDefiningOp();
      isa_and_nonnull<arith::ExtUIOp>(source) ||
      (isa_and_nonnull<arith::ExtSIOp, WidenOp>(source) &&
       isa<arith::SIToFPOp>(conversion)))
    integer = source->getOperand(0);
  if (getElementTypeOrSelf(integer).getIntOrFloatBitWidth() <=
      cast<FloatType>(getElementTypeOrSelf(wide)).getFPMantissaWidth())
    return failure();
  Value hidden = math::CopySignOp::create(rewriter, wide.getLoc(), wide, wide);
  rewriter.modifyOpInPlace(narrowing, [&] { narrowing->setOperands(hidden); });
  return success();
}

static LogicalResult dropPassingCheck(CheckOp check,
                                      PatternRewriter &rewriter) {
  if (!matchPattern(check.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(check);
  return success();
}

void SarekDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add(dropUndefinedChoice);
  patterns.add(dropPassingCheck);
  patterns.add(undoWidening);
  patterns.add(hideMisreadOperand, /*benefit=*/100);
  patterns.add(keepFirstRounding, /*benefit=*/100);
  patterns.add(narrowComparison);
}

} // namespace sarek
