// Gives a result to the arithmetic that upstream leaves undefined.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_DEFINEARITHMETICPASS
#include "sarek/Transforms/Passes.h.inc"

static void maskShift(Operation *op) {
  Emitter b(op);
  Value count = op->getOperand(1);
  op->setOperand(
      1, b.bitAnd(count, b.like(count, getBitWidth(count.getType()) - 1)));
}

/// Dividing by one instead gives `MIN / -1` its wrapped value.
static void makeDivisorSafe(Operation *op, bool checked) {
  Emitter b(op);
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  std::optional<int64_t> constant = getConstant(divisor);
  if (constant && *constant != 0 && *constant != -1)
    return;
  Value unsafe = b.compare(Predicate::eq, divisor, 0);
  if (checked)
    CheckOp::create(b, FaultKind::Division, b.bitNot(unsafe), "", ValueRange());
  if (!isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op)) {
    Type type = divisor.getType();
    Value lowest =
        b.constant(type, APInt::getSignedMinValue(getBitWidth(type)));
    Value isLowest = b.compare(Predicate::eq, dividend, lowest);
    unsafe = b.bitOr(unsafe,
                     b.bitAnd(isLowest, b.compare(Predicate::eq, divisor, -1)));
  }
  op->setOperand(1, b.select(unsafe, b.like(divisor, 1), divisor));
}

/// Floor and ceiling division, from the truncating one.
static Value roundQuotient(Operation *op) {
  Emitter b(op);
  Value x = op->getOperand(0), y = op->getOperand(1);
  bool isSigned = !isa<arith::CeilDivUIOp>(op);
  Value quotient = isSigned ? Value(arith::DivSIOp::create(b, x, y))
                            : Value(arith::DivUIOp::create(b, x, y));
  Value adjust = b.compare(Predicate::ne, b.mul(quotient, y), x);
  bool down = isa<arith::FloorDivSIOp>(op);
  if (isSigned)
    adjust = b.bitAnd(adjust, b.compare(down ? Predicate::slt : Predicate::sge,
                                        b.bitXor(x, y), 0));
  Value step = b.resize(adjust, x.getType(), /*isSigned=*/false);
  return down ? b.sub(quotient, step) : b.add(quotient, step);
}

static Value saturate(Operation *op) {
  using FloatPredicate = arith::CmpFPredicate;
  Emitter b(op);
  Value x = op->getOperand(0);
  // Every limit is a power of two that f32 can hold.
  if (getBitWidth(x.getType()) < 32)
    x = arith::ExtFOp::create(b, b.getF32Type(), x);
  Type type = op->getResult(0).getType();
  unsigned width = getBitWidth(type);
  bool isSigned = isa<arith::FPToSIOp>(op);
  double limit = std::ldexp(1.0, static_cast<int>(width) - (isSigned ? 1 : 0));
  auto real = [&](double value) -> Value {
    return arith::ConstantOp::create(b, b.getFloatAttr(x.getType(), value));
  };
  Value low = real(isSigned ? -limit : 0.0), high = real(limit);
  Value above = b.compare(FloatPredicate::OGE, x, high);
  Value clamped = b.select(b.compare(FloatPredicate::OLT, x, low), low, x);
  Value safe =
      b.select(b.compare(FloatPredicate::OLT, x, high), clamped, real(0.0));
  Value converted = isSigned ? Value(arith::FPToSIOp::create(b, type, safe))
                             : Value(arith::FPToUIOp::create(b, type, safe));
  Value highest = b.constant(type, isSigned ? APInt::getSignedMaxValue(width)
                                            : APInt::getMaxValue(width));
  return b.select(above, highest, converted);
}

/// Upstream folds a minimum or maximum with a signalling NaN to a NaN.
static void guardAgainstNaN(Operation *op) {
  Emitter b(op);
  auto guard = [&](Value x, Value other) {
    return b.select(b.compare(arith::CmpFPredicate::UNO, x, x), other, x);
  };
  Value x = op->getOperand(0), y = op->getOperand(1);
  op->setOperands({guard(x, y), guard(y, x)});
}

/// Integers wrap, whatever a flag promises.
static void dropFlags(Operation *op) {
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op->getContext(), arith::IntegerOverflowFlags::none));
  if (isa<arith::ArithDialect>(op->getDialect()))
    for (StringRef name : {"isExact", "roundingmode"})
      op->removeAttr(name);
}

namespace {
struct DefineArithmeticPass
    : impl::DefineArithmeticPassBase<DefineArithmeticPass> {
  using DefineArithmeticPassBase::DefineArithmeticPassBase;

  void runOnOperation() override {
    if (failed(requireFlatForm(getOperation())))
      return signalPassFailure();
    getOperation().walk([&](Operation *op) {
      dropFlags(op);
      if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
        maskShift(op);
      } else if (isa<arith::MinNumFOp, arith::MaxNumFOp>(op)) {
        guardAgainstNaN(op);
      } else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
        replaceOp(op, saturate(op));
      } else if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
                     arith::RemUIOp>(op)) {
        makeDivisorSafe(op, checked);
      } else if (isa<arith::FloorDivSIOp, arith::CeilDivSIOp,
                     arith::CeilDivUIOp>(op)) {
        makeDivisorSafe(op, checked);
        replaceOp(op, roundQuotient(op));
      }
    });
  }
};
} // namespace

} // namespace sarek
