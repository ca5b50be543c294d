// Divides 64-bit integers without the driver's instructions. NVIDIA's gives
// several such quotients in addresses the value of the first.

#include "Legalize.h"
#include "llvm/Support/DivisionByConstantInfo.h"

namespace sarek {

static Value shiftRight(Emitter &b, Value x, unsigned count) {
  return b.createOrFold<arith::ShRUIOp>(x, b.i64(count));
}

static Value divideByConstant(Emitter &b, Value x, const APInt &divisor) {
  if (divisor.isPowerOf2())
    return shiftRight(b, x, divisor.logBase2());
  auto magic = llvm::UnsignedDivisionByConstantInfo::get(divisor);
  Value shifted = shiftRight(b, x, magic.PreShift);
  Value high = arith::MulUIExtendedOp::create(
                   b, shifted, b.constant(x.getType(), magic.Magic))
                   .getHigh();
  if (magic.IsAdd)
    high = b.add(shiftRight(b, b.sub(x, high), 1), high);
  return shiftRight(b, high, magic.PostShift);
}

/// The bits of the quotient move in as those of the dividend move out.
static Value divideBitByBit(Emitter &b, Value x, Value y) {
  auto shiftIn = [&](Value bits, Value bit) {
    return b.bitOr(arith::ShLIOp::create(b, bits, b.i64(1)), bit);
  };
  auto step = [&](Value, ValueRange now) {
    Value carries = b.compare(Predicate::slt, now[1], 0);
    Value rest = shiftIn(now[1], shiftRight(b, now[0], 63));
    Value fits = b.bitOr(carries, b.compare(Predicate::uge, rest, y));
    return Values{shiftIn(now[0], b.resize(fits, x.getType(), false)),
                  b.select(fits, b.sub(rest, y), rest)};
  };
  return b.forLoop(b.i32(0), b.i32(64), b.i32(1), {x, b.i64(0)}, step).front();
}

static Value divideUnsigned(Emitter &b, Value x, Value y) {
  if (APInt divisor; matchPattern(y, m_ConstantInt(&divisor)) && divisor != 0)
    return divideByConstant(b, x, divisor);
  auto inWords = [&] {
    Value dividend = b.resize(x, b.getI32Type(), false);
    Value quotient =
        arith::DivUIOp::create(b, dividend, b.resize(y, b.getI32Type(), false));
    return Values{b.resize(quotient, x.getType(), false)};
  };
  return b
      .ifElse(b.compare(Predicate::ule, b.bitOr(x, y), UINT32_MAX), inWords,
              [&] { return Values{divideBitByBit(b, x, y)}; })
      .front();
}

static Value divideSigned(Emitter &b, Value x, Value y) {
  auto getSign = [&](Value value) {
    return b.createOrFold<arith::ShRSIOp>(value, b.i64(63));
  };
  auto negateIf = [&](Value sign, Value value) {
    return b.sub(b.bitXor(value, sign), sign);
  };
  Value signOfX = getSign(x), signOfY = getSign(y);
  Value magnitude = negateIf(signOfX, x);
  Value quotient = divideUnsigned(b, magnitude, negateIf(signOfY, y));
  return negateIf(b.bitXor(signOfX, signOfY), quotient);
}

Value expandWideDivision(Emitter &b, Operation *op) {
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
  if ((!isSigned && !isa<arith::DivUIOp, arith::RemUIOp>(op)) ||
      !op->getResult(0).getType().isInteger(64))
    return {};
  Value x = op->getOperand(0), y = op->getOperand(1);
  if (APInt divisor; isa<arith::RemUIOp>(op) &&
                     matchPattern(y, m_ConstantInt(&divisor)) &&
                     divisor.isPowerOf2())
    return b.bitAnd(x, b.constant(x.getType(), divisor - 1));
  Value quotient = isSigned ? divideSigned(b, x, y) : divideUnsigned(b, x, y);
  if (isa<arith::DivSIOp, arith::DivUIOp>(op))
    return quotient;
  return b.sub(x, b.mul(quotient, y));
}

} // namespace sarek
