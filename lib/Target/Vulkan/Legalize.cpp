// Rewrites the loops, atomics and integer ops that Vulkan lacks.

#include "Legalize.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Transforms/MathLibrary.h"

namespace sarek {

static Value expandAtomic(Emitter &b, Operation *any, const VulkanArch &arch) {
  auto op = dyn_cast<AtomicOp>(any);
  if (!op)
    return {};
  Value buffer = op.getBuffer(), index = op.getIndices().front();
  AtomicKind kind = op.getKind();
  if (isPrivateAtomic(op))
    return expandPrivateAtomic(b, op);
  auto retry = [&] { return expandToCas(b, op, b.load(buffer, index)); };
  Type type = getElementTypeOrSelf(buffer);
  if (!isa<FloatType>(type))
    return {};
  if (isFloatMinOrMax(op))
    return retry();
  if (kind != AtomicKind::Add && kind != AtomicKind::Sub)
    return {};
  if (!type.isF32() || !isa<BlockArgument>(buffer) ||
      !arch.has(VulkanFeature::FloatAtomicAdd))
    return retry();
  if (kind == AtomicKind::Add)
    return {};
  Value negated = arith::NegFOp::create(b, op.getValues().front());
  return AtomicOp::create(b, type, AtomicKind::Add, buffer, index, negated)
      .getOld();
}

static Value lowHalf(Emitter &b, Value wide) {
  return b.bitAnd(wide, b.i64(0xffffffff));
}

static Value highHalf(Emitter &b, Value wide) {
  return arith::ShRUIOp::create(b, wide, b.i64(32));
}

/// GLSL has no extended product but that of 32 bits.
static Value multiplyHigh(Emitter &b, Value x, Value y, bool isSigned) {
  unsigned width = getBitWidth(x.getType());
  if (width < 64) {
    Value wideX = b.resize(x, b.getI64Type(), isSigned);
    Value product = b.mul(wideX, b.resize(y, b.getI64Type(), isSigned));
    return b.resize(arith::ShRUIOp::create(b, product, b.i64(width)),
                    x.getType(), false);
  }
  Value x0 = lowHalf(b, x), x1 = highHalf(b, x);
  Value y0 = lowHalf(b, y), y1 = highHalf(b, y);
  Value first = highHalf(b, b.mul(x0, y0));
  first = b.add(first, b.mul(x1, y0));
  Value second = b.mul(x0, y1);
  second = b.add(second, lowHalf(b, first));
  Value high = b.mul(x1, y1);
  for (Value carry : {first, second})
    high = b.add(high, highHalf(b, carry));
  if (isSigned)
    for (auto [sign, other] : {std::pair(x, y), std::pair(y, x)})
      high = b.sub(high,
                   b.bitAnd(arith::ShRSIOp::create(b, sign, b.i64(63)), other));
  return high;
}

static Replacement expandExtended(Emitter &b, Operation *op) {
  if (!isa<arith::AddUIExtendedOp, arith::MulSIExtendedOp,
           arith::MulUIExtendedOp>(op))
    return std::nullopt;
  Value x = op->getOperand(0), y = op->getOperand(1);
  if (!isa<arith::AddUIExtendedOp>(op))
    return Values{b.mul(x, y),
                  multiplyHigh(b, x, y, isa<arith::MulSIExtendedOp>(op))};
  Value sum = b.add(x, y);
  return Values{sum, b.compare(Predicate::ult, sum, x)};
}

/// Builds `op` once more, with `type` in place of `original`.
static Value rebuild(Emitter &b, Operation *op, ValueRange inputs,
                     Type original, Type type) {
  Operation *copy = b.clone(*op);
  copy->setOperands(inputs);
  if (copy->getResult(0).getType() == original && !isa<arith::CmpIOp>(op))
    copy->getResult(0).setType(type);
  return copy->getResult(0);
}

/// Vulkan counts the bits of 32-bit integers only.
static Value expandBitCount(Emitter &b, Operation *op) {
  Value x = op->getOperand(0);
  Type type = x.getType(), word = b.getI32Type();
  int64_t width = getBitWidth(type);
  if (width == 32)
    return {};
  auto count = [&](Value bits) { return rebuild(b, op, bits, type, word); };
  bool leading = isa<math::CountLeadingZerosOp>(op);
  bool trailing = isa<math::CountTrailingZerosOp>(op);
  Value near = b.resize(x, word, false);
  if (width < 32) {
    Value counted =
        count(trailing ? b.bitOr(near, b.i32(int64_t{1} << width)) : near);
    return b.resize(b.add(counted, leading ? width - 32 : 0), type, false);
  }
  Value far = b.resize(highHalf(b, x), word, false);
  if (leading)
    std::swap(near, far);
  Value first = count(near), total = b.add(first, count(far));
  if (leading || trailing)
    total = b.select(b.compare(Predicate::eq, near, 0), total, first);
  return b.resize(total, type, false);
}

static Value expandInteger(Emitter &b, Operation *op) {
  if (isa<math::CountLeadingZerosOp, math::CountTrailingZerosOp, math::CtPopOp>(
          op))
    return expandBitCount(b, op);
  // Vulkan leaves the remainder of a negative number undefined.
  if (auto rest = dyn_cast<arith::RemSIOp>(op)) {
    Value quotient = arith::DivSIOp::create(b, rest.getLhs(), rest.getRhs());
    return b.sub(rest.getLhs(), b.mul(quotient, rest.getRhs()));
  }
  return dropPromise(b, op, /*extendsSign=*/false);
}

static bool readsSigned(Operation *op) {
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return stringifyEnum(test.getPredicate()).starts_with("s");
  return isa<arith::DivSIOp, arith::MinSIOp, arith::MaxSIOp, arith::ShRSIOp,
             arith::SIToFPOp>(op);
}

/// SPIR-V's booleans are not numbers: all but logic is done in 32 bits.
static Value expandBoolean(Emitter &b, Operation *op) {
  Type boolean = b.getI1Type(), word = b.getI32Type();
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<arith::ConstantOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
          arith::SelectOp, arith::CmpFOp, arith::ExtSIOp, arith::ExtUIOp,
          arith::TruncIOp, arith::BitcastOp>(op))
    return {};
  Type result = op->getResult(0).getType();
  if (op->getOperand(0).getType() != boolean &&
      (result != boolean || isa<arith::CmpIOp>(op)))
    return {};
  Values inputs(op->getOperands());
  for (Value &input : inputs)
    if (input.getType() == boolean)
      input = b.resize(input, word, readsSigned(op));
  Value wide = rebuild(b, op, inputs, boolean, word);
  return result == boolean ? b.resize(wide, boolean, false) : wide;
}

LogicalResult legalizeForVulkan(Operation *function, const VulkanArch &arch) {
  // Folding may have merged a conversion to f16 into the op before it.
  widenNarrowFloats(function);
  hideConstantsFromApproximations(function);
  for (scf::ForOp loop : collectOps<scf::ForOp>(function))
    if (loop.getUnsignedCmp() || loop.getStep().getType().isInteger(1))
      convertToWhile(loop);
  auto expand = [&](auto step, const auto &...options) {
    return succeeded(expandOps(function, [&](Emitter &b, Operation *op) {
      Value result = step(b, op, options...);
      // An atomic store has no result to take the old value.
      return result ? Values(op->getNumResults(), result) : Replacement();
    }));
  };
  // Each step may build ops that only later ones expand.
  return success(expand(expandAtomic, arch) && expand(expandApproximation) &&
                 expand(expandFloat, arch) && expand(expandFma, arch) &&
                 expand(expandWideDivision) &&
                 succeeded(expandOps(function, expandExtended)) &&
                 expand(expandInteger) && expand(expandBoolean));
}

} // namespace sarek
