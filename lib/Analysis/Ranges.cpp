// The ranges of integers, by LLVM's interval arithmetic.

#include "sarek/Analysis/Ranges.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Dialect/Launch.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek {

using llvm::ConstantRange;

/// This bounds the stack. A value that lies deeper has the full range.
static constexpr int kMaxDepth = 200;
static constexpr int64_t kMaxInt = std::numeric_limits<int32_t>::max();

static ConstantRange between(int64_t least, int64_t most) {
  return {APInt(64, least), APInt(64, most + 1)};
}

Ranges::Ranges(Operation *function) {
  auto kernel = dyn_cast<KernelOp>(function);
  if (!kernel)
    return;
  if (auto block = getFixedBlock(kernel))
    llvm::copy(*block, sizes.block.begin());
  if (auto grid = sarek::getSizes(kernel, kGridAttribute))
    llvm::copy(*grid, sizes.grid.begin());
}

void Ranges::assume(Value value, const ConstantRange &range) {
  known.insert_or_assign(value, range);
}

ConstantRange Ranges::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (outer && !scope->isAncestor(value.getParentRegion()->getParentOp()))
    return outer->get(value);
  llvm::SaveAndRestore deeper(depth, depth + 1);
  ConstantRange range = ConstantRange::getEmpty(getIntegerWidth(value));
  if (depth < kMaxDepth)
    range = find(value);
  // An empty range comes from a division that no thread may reach.
  if (range.isEmptySet())
    range = range.inverse();
  assume(value, range);
  return range;
}

ConstantRange Ranges::get(const Polynomial &polynomial) {
  ConstantRange sum = APInt(64, 0);
  for (const auto &[monomial, coefficient] : polynomial.getTerms()) {
    ConstantRange product = APInt(64, coefficient, /*isSigned=*/true);
    for (Atom atom : monomial) {
      ConstantRange factor = atom.value ? get(atom.getValue()).sextOrTrunc(64)
                                        : findId(atom.kind, atom.axis);
      // The general product takes far longer, as it works in 128 bits.
      product = product.isSingleElement() && factor.isSingleElement()
                    ? product.getLower() * factor.getLower()
                    : product.multiply(factor);
    }
    sum = sum.add(product);
  }
  return sum;
}

std::optional<int64_t> Ranges::getSingle(Value value) {
  ConstantRange range = get(value);
  if (const APInt *single = range.getSingleElement())
    return single->getSExtValue();
  return std::nullopt;
}

/// A launch has fewer than 2^31 threads on each axis.
ConstantRange Ranges::findId(Atom::Kind kind, size_t axis) const {
  int64_t block = sizes.block[axis], grid = sizes.grid[axis];
  int64_t threads = block ? block : kMaxBlockThreads;
  int64_t blocks = grid ? grid : kMaxInt / std::max<int64_t>(block, 1);
  if (kind == Atom::ThreadId)
    return thread ? APInt(64, (*thread)[axis]) : between(0, threads - 1);
  auto [first, last] =
      box ? (*box)[axis] : std::array<int64_t, 2>{0, blocks - 1};
  if (kind == Atom::BlockId)
    return between(first, last);
  if (thread && block)
    return between(first * block + (*thread)[axis],
                   last * block + (*thread)[axis]);
  return between(first * block, std::min(kMaxInt, (last + 1) * threads) - 1);
}

ConstantRange Ranges::findArgument(BlockArgument argument) {
  unsigned width = getIntegerWidth(argument);
  auto kernel = dyn_cast_or_null<KernelOp>(argument.getOwner()->getParentOp());
  if (kernel && width >= 32 &&
      kernel.getArgAttr(argument.getArgNumber(), kSmallAttribute))
    return between(0, kMaxInt).sextOrTrunc(width);
  // Despite its name, this also gives the loop of a carried value.
  scf::ForOp loop = scf::getForInductionVarOwner(argument);
  if (!loop || argument != loop.getInductionVar() || loop.getUnsignedCmp())
    return ConstantRange::getFull(width);
  return ConstantRange::getNonEmpty(get(loop.getLowerBound()).getSignedMin(),
                                    get(loop.getUpperBound()).getSignedMax());
}

llvm::CmpInst::Predicate toLlvm(Predicate predicate) {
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

/// LLVM leaves out the cases that are undefined for it. Sarek defines them: it
/// masks the count of a shift, and takes 1 for a divisor that would trap.
ConstantRange Ranges::findArithmetic(Operation *op) {
  ConstantRange a = get(op->getOperand(0)), b = get(op->getOperand(1));
  unsigned width = a.getBitWidth();
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
    if (b.getUnsignedMax().uge(width))
      b = {APInt(width, 0), APInt(width, width)};
  } else if (!isa<arith::AndIOp>(op) && matchDivision(op) &&
             (b.contains(APInt(width, 0)) ||
              b.contains(APInt::getAllOnes(width)))) {
    b = b.unionWith(APInt(width, 1));
  }
  return (a.*getBinary(op))(b);
}

ConstantRange Ranges::find(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return findArgument(cast<BlockArgument>(value));
  unsigned width = getIntegerWidth(value);
  auto operand = [&](unsigned i) { return get(op->getOperand(i)); };
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant;
  if (getBinary(op))
    return findArithmetic(op);
  if (isIntegerCast(op))
    return isSignedCast(op) ? operand(0).sextOrTrunc(width)
                            : operand(0).zextOrTrunc(width);
  if (std::optional<Choice> choice = matchChoice(value)) {
    if (std::optional<int64_t> condition = getSingle(choice->condition))
      return get(*condition ? choice->whenTrue : choice->whenFalse);
    return get(choice->whenTrue).unionWith(get(choice->whenFalse));
  }
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    llvm::CmpInst::Predicate predicate = toLlvm(compare.getPredicate());
    if (operand(0).icmp(predicate, operand(1)))
      return APInt(1, 1);
    if (operand(0).icmp(llvm::CmpInst::getInversePredicate(predicate),
                        operand(1)))
      return APInt(1, 0);
  }
  if (std::optional<Atom> id = matchId(op))
    return findId(id->kind, id->axis).sextOrTrunc(width);
  if (auto size = dyn_cast<GridDimOp>(op)) {
    int64_t blocks = sizes.grid[static_cast<size_t>(size.getAxis())];
    return (blocks ? APInt(64, blocks) : between(1, kMaxInt))
        .sextOrTrunc(width);
  }
  return ConstantRange::getFull(width);
}

} // namespace sarek
