// The ranges of integers, by LLVM's interval arithmetic.

#include "sarek/Analysis/Integers.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Launch.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek {

using llvm::ConstantRange;

/// Bounds the stack; what lies deeper is unknown.
static constexpr int kMaxDepth = 200;
static constexpr int64_t kMaxInt = std::numeric_limits<int32_t>::max();

static unsigned getWidth(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

static ConstantRange below(Value value, int64_t end) {
  return {APInt(getWidth(value), 0), APInt(getWidth(value), end)};
}

Ranges::Ranges(KernelOp kernel)
    : kernel(kernel), block(getFixedBlock(kernel)),
      grid(getSizes(kernel, kGridAttribute)) {}

Ranges::Ranges(Ranges &outer, Operation *scope)
    : kernel(outer.kernel), block(outer.block), grid(outer.grid), outer(&outer),
      scope(scope) {}

void Ranges::assume(Value value, const ConstantRange &range) {
  known.insert_or_assign(value, range);
}

ConstantRange Ranges::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (outer && !scope->isAncestor(value.getParentRegion()->getParentOp()))
    return outer->get(value);
  llvm::SaveAndRestore deeper(depth, depth + 1);
  ConstantRange range = ConstantRange::getEmpty(getWidth(value));
  if (depth < kMaxDepth)
    range = find(value);
  // An empty range comes from a division that no thread may reach.
  if (range.isEmptySet())
    range = ConstantRange::getFull(getWidth(value));
  assume(value, range);
  return range;
}

std::optional<int64_t> Ranges::getSingle(Value value) {
  ConstantRange range = get(value);
  if (const APInt *single = range.getSingleElement())
    return single->getSExtValue();
  return std::nullopt;
}

std::optional<ConstantRange> Ranges::findId(Operation *op) const {
  auto size = [](const std::optional<std::array<int32_t, 3>> &sizes, Axis axis,
                 int64_t otherwise) -> int64_t {
    return sizes ? (*sizes)[static_cast<size_t>(axis)] : otherwise;
  };
  // A launch has fewer than 2^31 threads on an axis. Merged blocks are fewer
  // still, but may reach past that number.
  auto blocks = [&](Axis axis) {
    return size(grid, axis, kMaxInt / size(block, axis, 1) + 1);
  };
  Value result = op->getResult(0);
  if (auto id = dyn_cast<ThreadIdOp>(op))
    return below(result, size(block, id.getAxis(), kMaxBlockThreads));
  if (auto id = dyn_cast<BlockIdOp>(op))
    return below(result, blocks(id.getAxis()));
  if (auto id = dyn_cast<GlobalIdOp>(op))
    return below(result, std::min(kMaxInt, blocks(id.getAxis()) *
                                               size(block, id.getAxis(),
                                                    kMaxBlockThreads)));
  if (auto dim = dyn_cast<GridDimOp>(op); dim && grid)
    return ConstantRange(APInt(getWidth(result), blocks(dim.getAxis())));
  return std::nullopt;
}

ConstantRange Ranges::findArgument(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  if (owner == kernel && getWidth(argument) >= 32 &&
      kernel.getArgAttr(argument.getArgNumber(), kSmallAttribute))
    return below(argument, kMaxInt + 1);
  auto loop = dyn_cast_or_null<scf::ForOp>(owner);
  if (!loop || argument != loop.getInductionVar() || loop.getUnsignedCmp())
    return ConstantRange::getFull(getWidth(argument));
  return ConstantRange::getNonEmpty(get(loop.getLowerBound()).getSignedMin(),
                                    get(loop.getUpperBound()).getSignedMax());
}

static llvm::CmpInst::Predicate toLlvm(Predicate predicate) {
  using Compare = llvm::CmpInst;
  static constexpr std::array kPredicates{Compare::ICMP_EQ,  Compare::ICMP_NE,
                                          Compare::ICMP_SLT, Compare::ICMP_SLE,
                                          Compare::ICMP_SGT, Compare::ICMP_SGE,
                                          Compare::ICMP_ULT, Compare::ICMP_ULE,
                                          Compare::ICMP_UGT, Compare::ICMP_UGE};
  return kPredicates[static_cast<size_t>(predicate)];
}

using Binary = ConstantRange (ConstantRange::*)(const ConstantRange &) const;

static Binary getBinary(Operation *op) {
  return TypeSwitch<Operation *, Binary>(op)
      .Case([](arith::AddIOp) { return &ConstantRange::add; })
      .Case([](arith::SubIOp) { return &ConstantRange::sub; })
      .Case([](arith::MulIOp) { return &ConstantRange::multiply; })
      .Case([](arith::DivSIOp) { return &ConstantRange::sdiv; })
      .Case([](arith::DivUIOp) { return &ConstantRange::udiv; })
      .Case([](arith::RemSIOp) { return &ConstantRange::srem; })
      .Case([](arith::RemUIOp) { return &ConstantRange::urem; })
      .Case([](arith::AndIOp) { return &ConstantRange::binaryAnd; })
      .Case([](arith::OrIOp) { return &ConstantRange::binaryOr; })
      .Case([](arith::XOrIOp) { return &ConstantRange::binaryXor; })
      .Case([](arith::ShLIOp) { return &ConstantRange::shl; })
      .Case([](arith::ShRSIOp) { return &ConstantRange::ashr; })
      .Case([](arith::ShRUIOp) { return &ConstantRange::lshr; })
      .Case([](arith::MinSIOp) { return &ConstantRange::smin; })
      .Case([](arith::MaxSIOp) { return &ConstantRange::smax; })
      .Case([](arith::MinUIOp) { return &ConstantRange::umin; })
      .Case([](arith::MaxUIOp) { return &ConstantRange::umax; })
      .Default([](Operation *) { return nullptr; });
}

ConstantRange Ranges::find(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return findArgument(cast<BlockArgument>(value));
  unsigned width = getWidth(value);
  auto operand = [&](unsigned i) { return get(op->getOperand(i)); };
  auto choose = [&](Value whenTrue, Value whenFalse) {
    if (std::optional<int64_t> condition = getSingle(op->getOperand(0)))
      return get(*condition ? whenTrue : whenFalse);
    return get(whenTrue).unionWith(get(whenFalse));
  };
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant;
  if (Binary binary = getBinary(op))
    return (operand(0).*binary)(operand(1));
  if (isa<WidenOp, arith::ExtSIOp>(op))
    return operand(0).signExtend(width);
  if (isa<arith::ExtUIOp>(op))
    return operand(0).zeroExtend(width);
  if (isa<arith::TruncIOp>(op))
    return operand(0).truncate(width);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return choose(select.getTrueValue(), select.getFalseValue());
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned position = cast<OpResult>(value).getResultNumber();
    return choose(branch.thenYield().getOperand(position),
                  branch.elseYield().getOperand(position));
  }
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    llvm::CmpInst::Predicate predicate = toLlvm(compare.getPredicate());
    if (operand(0).icmp(predicate, operand(1)))
      return APInt(1, 1);
    if (operand(0).icmp(llvm::CmpInst::getInversePredicate(predicate),
                        operand(1)))
      return APInt(1, 0);
  }
  return findId(op).value_or(ConstantRange::getFull(width));
}

} // namespace sarek
