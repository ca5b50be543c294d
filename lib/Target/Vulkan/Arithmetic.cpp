// Converts legalized arithmetic to SPIR-V.

#include "SpirVBuilder.h"
#include "llvm/ADT/StringSwitch.h"

namespace sarek {

/// The instruction that does just what `op` does, if there is one.
static StringRef getTwin(Operation *op) {
  // In the order of the enumerations.
  static constexpr StringLiteral kIntegerTests[] = {
      "IEqual",       "INotEqual",         "SLessThan", "SLessThanEqual",
      "SGreaterThan", "SGreaterThanEqual", "ULessThan", "ULessThanEqual",
      "UGreaterThan", "UGreaterThanEqual"};
  static constexpr StringLiteral kApproximations[] = {
      "GL.Exp2", "GL.Log2", "GL.InverseSqrt", "",
      "GL.Sqrt", "GL.Sin",  "GL.Cos"};
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return kIntegerTests[static_cast<size_t>(test.getPredicate())];
  if (auto approximation = dyn_cast<ApproxOp>(op))
    return kApproximations[static_cast<size_t>(approximation.getFunction())];
  bool isBoolean = op->getResult(0).getType().isInteger(1);
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Case("arith.addi", "IAdd")
      .Case("arith.subi", "ISub")
      .Case("arith.muli", "IMul")
      .Case("arith.divsi", "SDiv")
      .Case("arith.divui", "UDiv")
      .Case("arith.remui", "UMod")
      .Case("arith.andi", isBoolean ? "LogicalAnd" : "BitwiseAnd")
      .Case("arith.ori", isBoolean ? "LogicalOr" : "BitwiseOr")
      .Case("arith.xori", isBoolean ? "LogicalNotEqual" : "BitwiseXor")
      .Case("arith.shli", "ShiftLeftLogical")
      .Case("arith.shrsi", "ShiftRightArithmetic")
      .Case("arith.shrui", "ShiftRightLogical")
      .Case("arith.minsi", "GL.SMin")
      .Case("arith.maxsi", "GL.SMax")
      .Case("arith.minui", "GL.UMin")
      .Case("arith.maxui", "GL.UMax")
      .Case("math.absi", "GL.SAbs")
      .Case("math.ctpop", "BitCount")
      .Case("arith.select", "Select")
      .Case("arith.addf", "FAdd")
      .Case("arith.subf", "FSub")
      .Case("arith.mulf", "FMul")
      .Case("arith.divf", "FDiv")
      .Case("arith.negf", "FNegate")
      .Case("math.absf", "GL.FAbs")
      .Case("math.ceil", "GL.Ceil")
      .Case("math.floor", "GL.Floor")
      .Case("math.fma", "GL.Fma")
      .Case("math.sqrt", "GL.Sqrt")
      .Case("arith.extf", "FConvert")
      .Case("arith.truncf", "FConvert")
      .Case("arith.fptosi", "ConvertFToS")
      .Case("arith.fptoui", "ConvertFToU")
      .Case("arith.sitofp", "ConvertSToF")
      .Case("arith.uitofp", "ConvertUToF")
      .Default("");
}

/// Without the decoration, drivers fuse and reassociate.
static bool needsNoContraction(Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
           arith::NegFOp, math::FmaOp>(op))
    return false;
  return !bitEnumContainsAll(
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
      arith::FastMathFlags::contract | arith::FastMathFlags::reassoc);
}

/// An unordered test is the negation of an ordered one, which unlike it has a
/// spelling in every shading language.
static Value compareFloats(SpirVBuilder &b, arith::CmpFPredicate predicate,
                           Value x, Value y) {
  using enum arith::CmpFPredicate;
  Type boolean = b.getI1Type();
  auto test = [&](StringRef name) { return b.op(name, boolean, {x, y}); };
  switch (predicate) {
  case AlwaysFalse:
    return b.constant(boolean, 0);
  case OEQ:
    return test("FOrdEqual");
  case OGT:
    return test("FOrdGreaterThan");
  case OGE:
    return test("FOrdGreaterThanEqual");
  case OLT:
    return test("FOrdLessThan");
  case OLE:
    return test("FOrdLessThanEqual");
  case ONE:
    return b.op("LogicalOr", {test("FOrdLessThan"), test("FOrdGreaterThan")});
  case UNO: {
    Value first = b.op("IsNan", boolean, x);
    return x == y ? first
                  : b.op("LogicalOr", {first, b.op("IsNan", boolean, y)});
  }
  default:
    break;
  }
  static constexpr std::pair<arith::CmpFPredicate, arith::CmpFPredicate>
      kOpposites[] = {
          {UEQ, ONE}, {UGT, OLE}, {UGE, OLT}, {ULT, OGE},
          {ULE, OGT}, {UNE, OEQ}, {ORD, UNO}, {AlwaysTrue, AlwaysFalse}};
  auto opposite = llvm::find_if(
      kOpposites, [&](auto pair) { return pair.first == predicate; });
  return b.op("LogicalNot", compareFloats(b, opposite->second, x, y));
}

static Value convertConstant(SpirVBuilder &b, TypedAttr value, Type type) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return b.constant(type, integer.getValue().getSExtValue());
  if (isa<FloatType>(type))
    return b.op("Constant", type, {}, {{"value", value}});
  return b.constant(
      type, cast<FloatAttr>(value).getValue().bitcastToAPInt().getSExtValue());
}

Value convertArithmetic(SpirVBuilder &b, Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
      !isa<ApproxOp>(op))
    return {};
  Type type = b.convertType(op->getResult(0).getType());
  Values in = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value value) { return b.values.lookup(value); });
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return convertConstant(b, constant.getValue(), type);
  if (auto test = dyn_cast<arith::CmpFOp>(op))
    return compareFloats(b, test.getPredicate(), in[0], in[1]);
  if (isa<arith::BitcastOp>(op))
    return b.bitcast(in[0], type);
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp>(
          op))
    return b.resize(in[0], type, isa<arith::ExtSIOp>(op));
  // Both searches give -1 for zero.
  if (isa<math::CountLeadingZerosOp>(op))
    return b.op("ISub", {b.i32(31), b.op("GL.FindUMsb", in)});
  if (isa<math::CountTrailingZerosOp>(op))
    return b.op("GL.UMin", {b.op("GL.FindILsb", in), b.i32(32)});
  StringRef twin = getTwin(op);
  if (twin.empty())
    return {};
  if (needsNoContraction(op))
    return b.op(twin, type, in, {{"no_contraction", b.getUnitAttr()}});
  return b.op(twin, type, in);
}

} // namespace sarek
