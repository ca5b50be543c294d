// Rewrites ops that other ops can express.

#include "Control.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sarek {
#define GEN_PASS_DEF_DESUGARPASS
#include "sarek/Transforms/Passes.h.inc"

using FloatPredicate = arith::CmpFPredicate;

static Value convertFloat(Emitter &b, Value value, Type to) {
  Type from = value.getType();
  if (from == to)
    return value;
  // Only narrow floats share a width, and an f32 holds each of them exactly.
  if (getBitWidth(from) == getBitWidth(to))
    return convertFloat(b, convertFloat(b, value, b.getF32Type()), to);
  if (getBitWidth(from) < getBitWidth(to))
    return arith::ExtFOp::create(b, to, value);
  return arith::TruncFOp::create(b, to, value);
}

/// `from` and `to` carry the signedness.
static Value convert(Emitter &b, Value value, Type from, Type to) {
  Type result = toSignless(to);
  bool fromSigned = !from.isUnsignedInteger() && !from.isInteger(1);
  if (isa<FloatType>(from)) {
    if (to.isInteger(1))
      return b.compare(FloatPredicate::UNE, value, b.like(value, 0));
    if (isa<FloatType>(to))
      return convertFloat(b, value, to);
    Type integer = b.getIntegerType(getBitWidth(to));
    if (to.isUnsignedInteger())
      return arith::FPToUIOp::create(b, integer, value);
    return b.resize(arith::FPToSIOp::create(b, integer, value), result, true);
  }
  if (to.isInteger(1))
    return b.compare(Predicate::ne, value, 0);
  if (!isa<FloatType>(to))
    return b.resize(value, result, fromSigned);
  value = b.resize(value, b.getIntegerType(getBitWidth(from)), fromSigned);
  if (fromSigned)
    return arith::SIToFPOp::create(b, to, value);
  return arith::UIToFPOp::create(b, to, value);
}

static Value raiseToPower(Emitter &b, Value base, Value exponent,
                          bool isSigned) {
  Value one = b.like(base, 1);
  Value power = b.whileLoop(
                     {one, base, exponent},
                     [&](ValueRange at) {
                       return Values{b.compare(Predicate::ne, at[2], 0), at[0],
                                     at[1], at[2]};
                     },
                     [&](ValueRange at) {
                       Value odd =
                           b.compare(Predicate::ne, b.bitAnd(at[2], one), 0);
                       return Values{b.select(odd, b.mul(at[0], at[1]), at[0]),
                                     b.mul(at[1], at[1]),
                                     arith::ShRUIOp::create(b, at[2], one)};
                     })
                    .front();
  if (!isSigned)
    return power;
  // For 1 and -1 the loop is right even if the exponent is negative.
  Value fraction = b.compare(Predicate::slt, exponent, 0);
  Value isUnit = b.compare(Predicate::eq, math::AbsIOp::create(b, base), one);
  return b.select(b.bitAnd(fraction, b.bitNot(isUnit)), b.like(base, 0), power);
}

static Value call(Emitter &b, MathFunction function, ValueRange inputs) {
  return MathOp::create(b, function, inputs).getResult(0);
}

/// Gives the op's last result, which for an extended product is the high half.
template <typename Signed, typename Unsigned>
static Value bySign(Emitter &b, bool isSigned, Value x, Value y) {
  if (isSigned)
    return Signed::create(b, x, y)->getResults().back();
  return Unsigned::create(b, x, y)->getResults().back();
}

static Value lowerBinary(Emitter &b, BinaryOp op) {
  Value x = op.getLhs(), y = op.getRhs();
  bool real = isa<FloatType>(x.getType());
  bool isSigned = !op.getTypeAttr().getValue().isUnsignedInteger();
  switch (op.getKind()) {
  case BinaryKind::Add:
    return b.combine(Combiner::Add, x, y);
  case BinaryKind::Sub:
    return real ? arith::SubFOp::create(b, x, y) : b.sub(x, y);
  case BinaryKind::Mul:
    return b.combine(Combiner::Mul, x, y);
  case BinaryKind::Div:
    if (real)
      return arith::DivFOp::create(b, x, y);
    return bySign<arith::DivSIOp, arith::DivUIOp>(b, isSigned, x, y);
  case BinaryKind::Rem:
    if (real)
      return call(b, MathFunction::Fmod, {x, y});
    return bySign<arith::RemSIOp, arith::RemUIOp>(b, isSigned, x, y);
  case BinaryKind::Min:
    return b.combine(isSigned ? Combiner::Min : Combiner::UMin, x, y);
  case BinaryKind::Max:
    return b.combine(isSigned ? Combiner::Max : Combiner::UMax, x, y);
  case BinaryKind::Pow:
    return real ? call(b, MathFunction::Pow, {x, y})
                : raiseToPower(b, x, y, isSigned);
  case BinaryKind::And:
    return b.bitAnd(x, y);
  case BinaryKind::Or:
    return b.bitOr(x, y);
  case BinaryKind::Xor:
    return b.bitXor(x, y);
  case BinaryKind::Shl:
    return arith::ShLIOp::create(b, x, y);
  case BinaryKind::Shr:
    return bySign<arith::ShRSIOp, arith::ShRUIOp>(b, isSigned, x, y);
  case BinaryKind::MulHi:
    return bySign<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(b, isSigned,
                                                                  x, y);
  }
  llvm_unreachable("unknown binary operation");
}

static Value lowerUnary(Emitter &b, UnaryOp op) {
  Value x = op.getValue();
  bool real = isa<FloatType>(x.getType());
  switch (op.getKind()) {
  case UnaryKind::Neg:
    return real ? arith::NegFOp::create(b, x) : b.sub(b.like(x, 0), x);
  case UnaryKind::Abs:
    if (real)
      return math::AbsFOp::create(b, x);
    if (op.getTypeAttr().getValue().isUnsignedInteger())
      return x;
    return math::AbsIOp::create(b, x);
  case UnaryKind::Not:
    return b.bitNot(x);
  case UnaryKind::Popcount:
    return math::CtPopOp::create(b, x);
  case UnaryKind::Clz:
    return math::CountLeadingZerosOp::create(b, x);
  case UnaryKind::Ctz:
    return math::CountTrailingZerosOp::create(b, x);
  }
  llvm_unreachable("unknown unary operation");
}

static Value lowerComparison(Emitter &b, CompareOp op) {
  static constexpr std::array kFloat{FloatPredicate::OEQ, FloatPredicate::UNE,
                                     FloatPredicate::OLT, FloatPredicate::OLE,
                                     FloatPredicate::OGT, FloatPredicate::OGE};
  static constexpr std::array kSigned{Predicate::eq,  Predicate::ne,
                                      Predicate::slt, Predicate::sle,
                                      Predicate::sgt, Predicate::sge};
  static constexpr std::array kUnsigned{Predicate::eq,  Predicate::ne,
                                        Predicate::ult, Predicate::ule,
                                        Predicate::ugt, Predicate::uge};
  auto relation = static_cast<size_t>(op.getRelation());
  Type type = op.getTypeAttr().getValue();
  if (isa<FloatType>(type))
    return b.compare(kFloat[relation], op.getLhs(), op.getRhs());
  return b.compare((type.isUnsignedInteger() ? kUnsigned : kSigned)[relation],
                   op.getLhs(), op.getRhs());
}

static Value lowerLiteral(Emitter &b, LiteralOp op) {
  auto value = cast<TypedAttr>(op.getValue());
  Type type = op.getResult().getType();
  if (isa<IntegerAttr>(value) && type.isIntOrIndex())
    return b.constant(type, cast<IntegerAttr>(value).getInt());
  return convert(b, arith::ConstantOp::create(b, value), value.getType(),
                 op.getTypeAttr().getValue());
}

static std::optional<MathFunction> getMathFunction(Operation *op) {
  if (isa<arith::RemFOp>(op))
    return MathFunction::Fmod;
  if (isa<math::PowFOp>(op))
    return MathFunction::Pow;
  if (isa<math::SinOp, math::CosOp, math::TanOp, math::AsinOp, math::AcosOp,
          math::AtanOp, math::Atan2Op, math::SinhOp, math::CoshOp, math::TanhOp,
          math::RsqrtOp, math::CbrtOp, math::ExpOp, math::Exp2Op, math::ExpM1Op,
          math::LogOp, math::Log2Op, math::Log10Op, math::Log1pOp, math::ErfOp,
          math::ErfcOp, math::AsinhOp, math::AcoshOp, math::AtanhOp,
          math::RoundOp>(op) ||
      (isa<math::SqrtOp>(op) &&
       cast<math::SqrtOp>(op).getFastmath() != arith::FastMathFlags::none))
    return symbolizeMathFunction(op->getName().stripDialect());
  return std::nullopt;
}

/// Compares the magnitude of `x` with a limit of its format.
static Value classify(Emitter &b, FloatPredicate predicate, Value x,
                      APFloat (*getLimit)(const llvm::fltSemantics &,
                                          bool) = APFloat::getInf) {
  const llvm::fltSemantics &format =
      cast<FloatType>(x.getType()).getFloatSemantics();
  Value limit = arith::ConstantOp::create(
      b, b.getFloatAttr(x.getType(), getLimit(format, /*Negative=*/false)));
  return b.compare(predicate, math::AbsFOp::create(b, x), limit);
}

/// Lowers generic arithmetic, and the ops of `math` and `arith` that core form
/// lacks.
static Replacement lowerNumberOp(Emitter &b, Operation *op) {
  auto callAsOriginal = [&](MathFunction function, ValueRange inputs) -> Value {
    auto math = MathOp::create(b, function, inputs);
    if (auto flags = op->getAttrOfType<arith::FastMathFlagsAttr>("fastmath"))
      math.setFastmathAttr(flags);
    return math.getResult(0);
  };
  if (std::optional<MathFunction> function = getMathFunction(op))
    return Values{callAsOriginal(*function, op->getOperands())};
  if (isa<math::SincosOp>(op))
    return Values{callAsOriginal(MathFunction::Sin, op->getOperands()),
                  callAsOriginal(MathFunction::Cos, op->getOperands())};

  Value result =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case([&](LiteralOp literal) { return lowerLiteral(b, literal); })
          .Case([&](BinaryOp binary) { return lowerBinary(b, binary); })
          .Case([&](UnaryOp unary) { return lowerUnary(b, unary); })
          .Case([&](CompareOp compare) { return lowerComparison(b, compare); })
          .Case([&](CastOp cast) {
            return convert(b, cast.getValue(), cast.getFrom(), cast.getTo());
          })
          .Case([&](math::IPowIOp power) {
            return raiseToPower(b, power.getLhs(), power.getRhs(), true);
          })
          .Case([&](math::FPowIOp power) {
            Value exponent = convert(b, power.getRhs(),
                                     power.getRhs().getType(), power.getType());
            return callAsOriginal(MathFunction::Pow,
                                  {power.getLhs(), exponent});
          })
          .Case([&](math::IsNaNOp test) {
            return classify(b, FloatPredicate::UNO, test.getOperand());
          })
          .Case([&](math::IsInfOp test) {
            return classify(b, FloatPredicate::OEQ, test.getOperand());
          })
          .Case([&](math::IsFiniteOp test) {
            return classify(b, FloatPredicate::OLT, test.getOperand());
          })
          .Case([&](math::IsNormalOp test) {
            Value finite = classify(b, FloatPredicate::OLT, test.getOperand());
            return b.bitAnd(finite,
                            classify(b, FloatPredicate::OGE, test.getOperand(),
                                     APFloat::getSmallestNormalized));
          })
          .Case([&](math::ClampFOp clamp) -> Value {
            Value lowered = arith::MinimumFOp::create(
                b, clamp.getValue(), clamp.getMax(), clamp.getFastmath());
            return arith::MaximumFOp::create(b, lowered, clamp.getMin(),
                                             clamp.getFastmath());
          })
          .Default([](Operation *) { return Value(); });
  if (!result)
    return std::nullopt;
  return Values{result};
}

static AtomicKind toAtomicKind(arith::AtomicRMWKind kind) {
  using Kind = arith::AtomicRMWKind;
  switch (kind) {
  case Kind::addf:
  case Kind::addi:
    return AtomicKind::Add;
  case Kind::mins:
  case Kind::minnumf:
    return AtomicKind::Min;
  case Kind::maxs:
  case Kind::maxnumf:
    return AtomicKind::Max;
  case Kind::minu:
    return AtomicKind::UMin;
  case Kind::maxu:
    return AtomicKind::UMax;
  case Kind::andi:
    return AtomicKind::And;
  case Kind::ori:
    return AtomicKind::Or;
  case Kind::xori:
    return AtomicKind::Xor;
  default:
    return AtomicKind::Exch;
  }
}

static Replacement desugar(Emitter &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case([&](ExpandableOpInterface whole) {
        // The convergence check names the op that the user wrote.
        if (synchronizes(op))
          b.setLoc(NameLoc::get(op->getName().getIdentifier(), op->getLoc()));
        return whole.expand(b);
      })
      .Case([&](memref::AtomicRMWOp atomic) -> Values {
        return AtomicOp::create(
                   b, atomic.getType(), toAtomicKind(atomic.getKind()),
                   atomic.getMemref(), atomic.getIndices(), atomic.getValue())
            ->getResults();
      })
      .Case([&](ub::PoisonOp poison) -> Values {
        return {b.undef(poison.getType())};
      })
      .Default([&](Operation *) { return lowerNumberOp(b, op); });
}

/// Also visits the ops that it builds, as an expansion may use any op.
static void desugarAll(Block &block) {
  for (auto next = block.begin(); next != block.end();) {
    Operation *op = &*next++, *previous = op->getPrevNode();
    for (Region &region : op->getRegions())
      llvm::for_each(region, desugarAll);
    Emitter b(op);
    if (Replacement results = desugar(b, op)) {
      replaceOp(op, *results);
      next = previous ? std::next(previous->getIterator()) : block.begin();
    }
  }
}

namespace {
struct DesugarPass : impl::DesugarPassBase<DesugarPass> {
  void runOnOperation() override {
    if (getOperation().getTypeParams())
      return;
    lowerBranches(*getOperation().getBody());
    desugarAll(*getOperation().getBody());
  }
};
} // namespace

} // namespace sarek
