// Translates arithmetic ops into the operations that the runtime can do.

#include "HostArithmetic.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

using abi::Operator;

uint64_t getConstantBits(Attribute number) {
  APInt bits = isa<FloatAttr>(number)
                   ? cast<FloatAttr>(number).getValue().bitcastToAPInt()
                   : cast<IntegerAttr>(number).getValue();
  return bits.getZExtValue();
}

/// The operator that does just what `op` does, if there is one.
static std::optional<Operator> findOperator(Operation *op) {
  using enum Operator;
  static const auto &operators =
      *new llvm::StringMap<Operator>{{"arith.addi", Add},
                                     {"arith.subi", Sub},
                                     {"arith.muli", Mul},
                                     {"arith.divsi", DivS},
                                     {"arith.divui", DivU},
                                     {"arith.remsi", RemS},
                                     {"arith.remui", RemU},
                                     {"arith.ceildivsi", CeilDivS},
                                     {"arith.ceildivui", CeilDivU},
                                     {"arith.floordivsi", FloorDivS},
                                     {"arith.minsi", MinS},
                                     {"arith.minui", MinU},
                                     {"arith.maxsi", MaxS},
                                     {"arith.maxui", MaxU},
                                     {"arith.andi", And},
                                     {"arith.ori", Or},
                                     {"arith.xori", Xor},
                                     {"arith.shli", Shl},
                                     {"arith.shrsi", ShrS},
                                     {"arith.shrui", ShrU},
                                     {"arith.index_cast", ResizeS},
                                     {"arith.extsi", ResizeS},
                                     {"arith.trunci", ResizeS},
                                     {"arith.index_castui", ResizeU},
                                     {"arith.extui", ResizeU},
                                     {"arith.addf", AddF},
                                     {"arith.subf", SubF},
                                     {"arith.mulf", MulF},
                                     {"arith.divf", DivF},
                                     {"arith.minnumf", MinNum},
                                     {"arith.maxnumf", MaxNum},
                                     {"arith.minimumf", Minimum},
                                     {"arith.maximumf", Maximum},
                                     {"arith.extf", ResizeF},
                                     {"arith.truncf", ResizeF},
                                     {"arith.sitofp", IntToFloat},
                                     {"arith.uitofp", UnsignedToFloat},
                                     {"arith.fptosi", FloatToInt},
                                     {"arith.fptoui", FloatToUnsigned},
                                     {"arith.select", Select},
                                     {"math.absi", Abs},
                                     {"math.ctpop", CountOnes},
                                     {"math.ctlz", CountLeadingZeros},
                                     {"math.cttz", CountTrailingZeros},
                                     {"math.fma", Fma},
                                     {"math.sqrt", Sqrt},
                                     {"math.floor", Floor},
                                     {"math.ceil", Ceil},
                                     {"math.trunc", Trunc},
                                     {"math.roundeven", RoundEven},
                                     {"math.copysign", CopySign},
                                     {"sarek.widen", ResizeS}};
  auto found = operators.find(op->getName().getStringRef());
  return found == operators.end() ? std::nullopt : std::optional(found->second);
}

bool isHostArithmetic(Operation *op) {
  return findOperator(op) ||
         isa<arith::ConstantOp, arith::BitcastOp, arith::CmpIOp, arith::CmpFOp,
             arith::NegFOp, math::AbsFOp, arith::AddUIExtendedOp,
             arith::MulSIExtendedOp, arith::MulUIExtendedOp, UndefOp,
             AssumeUniformOp>(op);
}

static uint8_t getWidth(Value value) {
  return static_cast<uint8_t>(getBitWidth(value.getType()));
}

/// The third operand of `Operator::CompareF`.
static uint64_t getTrueOutcomes(arith::CmpFPredicate predicate) {
  uint64_t outcomes = 0, bit = 1;
  for (double x : {-1.0, 0.0, 1.0, std::numeric_limits<double>::quiet_NaN()}) {
    if (arith::applyCmpPredicate(predicate, APFloat(x), APFloat(0.0)))
      outcomes |= bit;
    bit *= 2;
  }
  return outcomes;
}

uint32_t ArithmeticEncoder::encodeComparison(arith::CmpIOp compare, uint32_t a,
                                             uint32_t b) {
  using enum arith::CmpIPredicate;
  auto is = [&](auto... predicates) {
    return ((compare.getPredicate() == predicates) || ...);
  };
  Operator kind = is(slt, sle, sgt, sge) ? Operator::LessS : Operator::LessU;
  if (is(eq, ne))
    kind = Operator::Equal;
  if (is(sgt, ugt, sle, ule))
    std::swap(a, b);
  uint32_t result = addOperation({kind, getWidth(compare.getLhs()), 1}, {a, b});
  if (!is(ne, sle, ule, sge, uge))
    return result;
  return addOperation({Operator::Xor, 1, 1}, {result, addConstant(1)});
}

SmallVector<uint32_t, 2>
ArithmeticEncoder::encodeArithmetic(Operation *op,
                                    ArrayRef<uint32_t> operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {addConstant(getConstantBits(constant.getValue()))};
  if (isa<UndefOp>(op))
    return {addConstant(0)};
  if (isa<arith::BitcastOp, AssumeUniformOp>(op))
    return {operands[0]};
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return {encodeComparison(compare, operands[0], operands[1])};

  uint8_t width = getWidth(op->getOperand(isa<arith::SelectOp>(op) ? 1 : 0));
  auto add = [&](Operator kind, ArrayRef<uint32_t> inputs) {
    return addOperation({kind, width, getWidth(op->getResult(0))}, inputs);
  };
  uint64_t sign = uint64_t{1} << (width - 1);
  if (isa<arith::NegFOp>(op))
    return {add(Operator::Xor, {operands[0], addConstant(sign)})};
  if (isa<math::AbsFOp>(op))
    return {add(Operator::And, {operands[0], addConstant(sign - 1)})};
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return {add(Operator::CompareF,
                {operands[0], operands[1],
                 addConstant(getTrueOutcomes(compare.getPredicate()))})};
  if (isa<arith::MulSIExtendedOp>(op))
    return {add(Operator::Mul, operands), add(Operator::MulHighS, operands)};
  if (isa<arith::MulUIExtendedOp>(op))
    return {add(Operator::Mul, operands), add(Operator::MulHighU, operands)};
  if (isa<arith::AddUIExtendedOp>(op)) {
    uint32_t sum = add(Operator::Add, operands);
    return {sum, addOperation({Operator::LessU, width, 1}, {sum, operands[0]})};
  }
  return {add(findOperator(op).value(), operands)};
}

} // namespace sarek
