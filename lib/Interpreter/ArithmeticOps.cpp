// Constants, the `arith` dialect, and arithmetic on type variables.

#include "Decoder.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "sarek/Dialect/Layout.h"

#include <cmath>

namespace sarek::interpreter {

static constexpr Number::Kind kSigned = Number::Signed;
static constexpr Number::Kind kUnsigned = Number::Unsigned;

static void emitDivisorCheck(Decoder &decoder, Operation *op) {
  decoder.emit([divisor = decoder[op->getOperand(1)]](Thread &thread) {
    if (thread[divisor] == 0)
      thread.machine.fault(thread, "integer division by zero");
  });
}

static void emitOperation(Decoder &decoder, Operation *op, BinaryKind kind,
                          Number type, unsigned position = 0) {
  if (!type.isFloat() && (kind == BinaryKind::Div || kind == BinaryKind::Rem))
    emitDivisorCheck(decoder, op);
  decoder.emitBinary(
      op, [=](Bits a, Bits b) { return apply(kind, type, a, b); }, position);
}

/// Division that rounds up or down, and not towards zero.
static void emitRoundedDivision(Decoder &decoder, Operation *op,
                                Number::Kind sign, bool up) {
  Number type = decoder.numberOf(op->getResult(0)).with(sign);
  emitDivisorCheck(decoder, op);
  decoder.emitBinary(op, [=](Bits a, Bits b) {
    Bits quotient = apply(BinaryKind::Div, type, a, b);
    bool negative = sign == kSigned && ((a ^ b) & type.signBit());
    if (apply(BinaryKind::Rem, type, a, b) == 0 || negative == up)
      return quotient;
    return type.wrap(up ? quotient + 1 : quotient - 1);
  });
}

static void emitExtendedProduct(Decoder &decoder, Operation *op,
                                Number::Kind sign) {
  Number type = decoder.numberOf(op->getResult(0)).with(sign);
  emitOperation(decoder, op, BinaryKind::Mul, type);
  emitOperation(decoder, op, BinaryKind::MulHi, type, 1);
}

static void emitExtendedSum(Decoder &decoder, Operation *op) {
  Number type = decoder.numberOf(op->getResult(0));
  emitOperation(decoder, op, BinaryKind::Add, type);
  decoder.emitBinary(
      op, [=](Bits a, Bits b) { return type.wrap(a + b) < a; }, 1);
}

/// A minimum or maximum that gives NaN if either operand is one.
static void emitStrictExtreme(Decoder &decoder, Operation *op,
                              BinaryKind kind) {
  Number type = decoder.numberOf(op->getResult(0));
  decoder.emitBinary(op, [=](Bits a, Bits b) {
    bool unordered = std::isunordered(type.toDouble(a), type.toDouble(b));
    return apply(unordered ? BinaryKind::Add : kind, type, a, b);
  });
}

namespace {
struct BinaryRule {
  StringLiteral name;
  BinaryKind kind;
  Number::Kind sign = kSigned;
};
} // namespace

static constexpr BinaryRule kBinaryRules[] = {
    {"arith.addi", BinaryKind::Add},
    {"arith.subi", BinaryKind::Sub},
    {"arith.muli", BinaryKind::Mul},
    {"arith.divsi", BinaryKind::Div},
    {"arith.divui", BinaryKind::Div, kUnsigned},
    {"arith.remsi", BinaryKind::Rem},
    {"arith.remui", BinaryKind::Rem, kUnsigned},
    {"arith.minsi", BinaryKind::Min},
    {"arith.minui", BinaryKind::Min, kUnsigned},
    {"arith.maxsi", BinaryKind::Max},
    {"arith.maxui", BinaryKind::Max, kUnsigned},
    {"arith.andi", BinaryKind::And},
    {"arith.ori", BinaryKind::Or},
    {"arith.xori", BinaryKind::Xor},
    {"arith.shli", BinaryKind::Shl},
    {"arith.shrsi", BinaryKind::Shr},
    {"arith.shrui", BinaryKind::Shr, kUnsigned},
    {"arith.addf", BinaryKind::Add},
    {"arith.subf", BinaryKind::Sub},
    {"arith.mulf", BinaryKind::Mul},
    {"arith.divf", BinaryKind::Div},
    {"arith.remf", BinaryKind::Rem},
    {"arith.minnumf", BinaryKind::Min},
    {"arith.maxnumf", BinaryKind::Max},
    {"math.ipowi", BinaryKind::Pow}};

static bool decodeBinary(Decoder &decoder, Operation *op) {
  for (const BinaryRule &rule : kBinaryRules) {
    if (rule.name == op->getName().getStringRef()) {
      emitOperation(decoder, op, rule.kind,
                    decoder.numberOf(op->getResult(0)).with(rule.sign));
      return true;
    }
  }
  if (auto binary = dyn_cast<BinaryOp>(op))
    emitOperation(decoder, op, binary.getKind(),
                  decoder.numberOf(binary.getTypeAttr().getValue()));
  else if (isa<arith::CeilDivSIOp, arith::FloorDivSIOp>(op))
    emitRoundedDivision(decoder, op, kSigned, isa<arith::CeilDivSIOp>(op));
  else if (isa<arith::CeilDivUIOp>(op))
    emitRoundedDivision(decoder, op, kUnsigned, /*up=*/true);
  else if (isa<arith::MulSIExtendedOp>(op))
    emitExtendedProduct(decoder, op, kSigned);
  else if (isa<arith::MulUIExtendedOp>(op))
    emitExtendedProduct(decoder, op, kUnsigned);
  else if (isa<arith::AddUIExtendedOp>(op))
    emitExtendedSum(decoder, op);
  else if (isa<arith::MinimumFOp>(op))
    emitStrictExtreme(decoder, op, BinaryKind::Min);
  else if (isa<arith::MaximumFOp>(op))
    emitStrictExtreme(decoder, op, BinaryKind::Max);
  else
    return false;
  return true;
}

static bool decodeUnary(Decoder &decoder, Operation *op) {
  auto kind =
      StringSwitch<std::optional<UnaryKind>>(op->getName().getStringRef())
          .Case("arith.negf", UnaryKind::Neg)
          .Case("math.absi", UnaryKind::Abs)
          .Case("math.ctpop", UnaryKind::Popcount)
          .Case("math.ctlz", UnaryKind::Clz)
          .Case("math.cttz", UnaryKind::Ctz)
          .Default(std::nullopt);
  Number type;
  if (auto unary = dyn_cast<UnaryOp>(op)) {
    kind = unary.getKind();
    type = decoder.numberOf(unary.getTypeAttr().getValue());
  } else if (kind) {
    type = decoder.numberOf(op->getResult(0));
  } else {
    return false;
  }
  decoder.emitUnary(op, [=](Bits a) { return apply(*kind, type, a); });
  return true;
}

/// Predicates read as a letter for the signedness or for how NaNs compare,
/// which `eq` and `ne` on integers lack, and then a relation.
static std::optional<Relation> getRelation(StringRef predicate) {
  return symbolizeRelation(predicate.take_back(2));
}

static void emitFloatComparison(Decoder &decoder, arith::CmpFOp op) {
  using enum arith::CmpFPredicate;
  arith::CmpFPredicate predicate = op.getPredicate();
  StringRef name = stringifyEnum(predicate);
  std::optional<Relation> relation = getRelation(name);
  bool withNan = name.starts_with("u") || predicate == AlwaysTrue;
  bool withoutNan = predicate == ORD || predicate == AlwaysTrue;
  Number type = decoder.numberOf(op.getLhs());
  decoder.emitBinary(op, [=](Bits a, Bits b) {
    if (std::isunordered(type.toDouble(a), type.toDouble(b)))
      return withNan;
    return relation ? compare(*relation, type, a, b) : withoutNan;
  });
}

static bool decodeComparison(Decoder &decoder, Operation *op) {
  auto emit = [&](Relation relation, Number type) {
    decoder.emitBinary(
        op, [=](Bits a, Bits b) { return compare(relation, type, a, b); });
  };
  if (auto generic = dyn_cast<CompareOp>(op)) {
    emit(generic.getRelation(),
         decoder.numberOf(generic.getTypeAttr().getValue()));
  } else if (auto integers = dyn_cast<arith::CmpIOp>(op)) {
    StringRef name = stringifyEnum(integers.getPredicate());
    emit(*getRelation(name),
         decoder.numberOf(integers.getLhs())
             .with(name.starts_with("u") ? kUnsigned : kSigned));
  } else if (auto floats = dyn_cast<arith::CmpFOp>(op)) {
    emitFloatComparison(decoder, floats);
  } else {
    return false;
  }
  return true;
}

static void emitGenericCast(Decoder &decoder, CastOp op) {
  Number from = decoder.numberOf(op.getFrom());
  Number to = decoder.numberOf(op.getTo());
  decoder.emitUnary(op, [=](Bits a) -> Bits {
    return to.width == 1 ? compare(Relation::Ne, from, a, 0)
                         : convert(from, to, a);
  });
}

static bool decodeCast(Decoder &decoder, Operation *op) {
  if (auto generic = dyn_cast<CastOp>(op)) {
    emitGenericCast(decoder, generic);
    return true;
  }
  bool isUnsigned = isa<arith::ExtUIOp, arith::UIToFPOp, arith::FPToUIOp,
                        arith::IndexCastUIOp>(op);
  bool isOther = isa<arith::ExtSIOp, arith::TruncIOp, arith::ExtFOp,
                     arith::TruncFOp, arith::SIToFPOp, arith::FPToSIOp,
                     arith::IndexCastOp, arith::BitcastOp>(op);
  if ((!isUnsigned && !isOther) || !isScalar(op->getResult(0).getType()))
    return false;
  Number::Kind sign = isUnsigned ? kUnsigned : kSigned;
  Number from = decoder.numberOf(op->getOperand(0)).with(sign);
  Number to = decoder.numberOf(op->getResult(0)).with(sign);
  using enum arith::RoundingMode;
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  if (truncation &&
      truncation.getRoundingmode().value_or(to_nearest_even) != to_nearest_even)
    decoder.fail("kernels only round to nearest");
  else if (isa<arith::BitcastOp>(op))
    decoder.emitMoves(op->getResults(), op->getOperands());
  else
    decoder.emitUnary(op, [=](Bits a) { return convert(from, to, a); });
  return true;
}

static void emitNamedConstant(Decoder &decoder, GetConstOp op) {
  auto constant = cast<ConstOp>(decoder.program.calls.lookUp(op.getName()));
  if (constant.isDeclaration())
    return decoder.fail("constant '" + op.getName() +
                        "' has no value; link the module that defines it");
  decoder.emitConstant(decoder[op], toBits(constant.getValueAttr()));
}

static bool decodeConstant(Decoder &decoder, Operation *op) {
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (constant && isa<IntegerAttr, FloatAttr>(constant.getValue())) {
    decoder.emitConstant(decoder[constant], toBits(constant.getValue()));
  } else if (auto literal = dyn_cast<LiteralOp>(op)) {
    Attribute value = literal.getValue();
    Number type = decoder.numberOf(literal.getTypeAttr().getValue());
    decoder.emitConstant(
        decoder[literal],
        convert(isa<FloatAttr>(value) ? kF64 : kI64, type, toBits(value)));
  } else if (auto named = dyn_cast<GetConstOp>(op)) {
    emitNamedConstant(decoder, named);
  } else if (isa<UndefOp, ub::PoisonOp>(op)) {
    decoder.emit([results = decoder.flatten(op->getResults())](Thread &thread) {
      std::fill_n(thread.at(results.front()), results.size(), 0);
    });
  } else {
    return false;
  }
  return true;
}

static bool decodeSelect(Decoder &decoder, Operation *op) {
  auto select = dyn_cast<arith::SelectOp>(op);
  if (!select)
    return false;
  decoder.emit([results = decoder.flatten(op->getResults()),
                condition = decoder[select.getCondition()],
                yes = decoder[select.getTrueValue()],
                no = decoder[select.getFalseValue()]](Thread &thread) {
    std::copy_n(thread.at(thread[condition] ? yes : no), results.size(),
                thread.at(results.front()));
  });
  return true;
}

bool decodeArithmetic(Decoder &decoder, Operation *op) {
  return decodeConstant(decoder, op) || decodeBinary(decoder, op) ||
         decodeUnary(decoder, op) || decodeComparison(decoder, op) ||
         decodeCast(decoder, op) || decodeSelect(decoder, op);
}

} // namespace sarek::interpreter
