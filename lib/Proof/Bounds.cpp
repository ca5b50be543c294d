// Follows each integer back to the launch's values.

#include "Bounds.h"
#include "sarek/Proof/Proof.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek::proof {

using abi::SlotKind;

/// This bounds the stack. A value that lies deeper may be anything.
static constexpr int kMaxDepth = 200;
/// Past this many answers, a value is bounded only where it is defined. That
/// keeps the work in proportion to the kernel.
static constexpr size_t kMaxAnswers = 20000;
/// The sides of this many choices, one within the other, are told apart.
static constexpr int kMaxChoices = 3;
static constexpr int64_t kMaxInt = std::numeric_limits<int32_t>::max();

Bounds::Bounds(KernelOp kernel, int64_t warpSize, Steps &steps)
    : steps(steps), warpSize(warpSize), ranges(kernel),
      indices(ranges, IndexAnalysis::Linear),
      root(&contexts.emplace_back(Context{nullptr, steps.constant(1)})) {
  ofBlock[kernel.getBody()] = root;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
        (op->hasTrait<OpTrait::ConstantLike>() ||
         (op->getNumOperands() != 0 && isPure(op) &&
          llvm::all_of(op->getOperands(),
                       [&](Value operand) { return isInvariant(operand); }))))
      invariant.insert(op->getResult(0));
  });
}

bool Bounds::isInvariant(Value value) {
  return invariant.contains(value) || findLaunchInput(value);
}

Step Bounds::get(Value value, const Context *context) {
  unsigned width = getIntegerWidth(value);
  if (std::optional<bool> truth =
          width == 1 ? findTruth(value, context) : std::nullopt)
    return steps.constant(*truth);
  if (std::optional<int64_t> constant = getConstant(value))
    return steps.constant(*constant);
  if (isInvariant(value))
    context = root;
  if (auto found = known.find({value, context}); found != known.end())
    return found->second;
  if (depth >= kMaxDepth)
    return steps.whole(width);

  llvm::SaveAndRestore deeper(depth, depth + 1);
  const Context *own = known.size() < kMaxAnswers || context == root
                           ? context
                           : getContext(value.getParentBlock());
  Step range = own == context ? find(value, context) : get(value, own);
  if (Step refined = width > 1 ? refine(value, range, context) : range;
      refined != range)
    range = alignProduct(value, refined, context);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && value == loop.getInductionVar() && !loop.getUnsignedCmp() &&
      getConstant(loop.getStep()) != 1) {
    Step first = get(loop.getLowerBound(), context);
    range = steps.add(Rule::Align, range, first, get(loop.getStep(), context));
  }
  return known[{value, context}] = range;
}

/// Under `4 * i < n`, the product is at most the last multiple of 4 below `n`.
Step Bounds::alignProduct(Value value, Step range, const Context *context) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::MulIOp, arith::ShLIOp>(op))
    return range;
  Polynomial product = expandOp(op).value_or(Polynomial());
  int64_t factor =
      product.getCoefficient(Atom::of(Atom::Opaque, op->getOperand(0)))
          .getOffset();
  if (factor < 2)
    return range;
  Step operand = get(op->getOperand(0), context);
  Step most = steps.constant(0, llvm::maxIntN(getIntegerWidth(value)) / factor);
  Step zero = steps.constant(0);
  Step aligned = steps.add(Rule::Align, range, zero, steps.constant(factor));
  return steps.choose(steps.add(Rule::Within, operand, most), aligned, range);
}

Step Bounds::findSize(SlotKind kind, size_t axis) {
  bool isBlock = kind == SlotKind::BlockSize;
  if (int64_t fixed =
          (isBlock ? ranges.getSizes().block : ranges.getSizes().grid)[axis])
    return steps.constant(fixed);
  Step size =
      steps.input({kind, 0, static_cast<uint32_t>(axis), sizeof(int32_t)});
  return steps.add(Rule::Wrap, size,
                   steps.constant(1, isBlock ? kMaxBlockThreads : kMaxInt));
}

Step Bounds::findInput(Value value, const abi::Slot &slot) {
  if (slot.kind == SlotKind::GridSize || slot.kind == SlotKind::BlockSize)
    return findSize(slot.kind, slot.detail);
  Step input = steps.input(slot);
  return steps.add(Rule::Wrap, input,
                   slot.kind == SlotKind::Size
                       ? steps.naturals()
                       : steps.whole(getIntegerWidth(value)));
}

/// A launch has fewer than 2^31 threads on each axis.
Step Bounds::findId(Atom id) {
  Step count = findSize(id.kind == Atom::BlockId ? SlotKind::GridSize
                                                 : SlotKind::BlockSize,
                        id.axis);
  if (id.kind == Atom::GlobalId)
    count = steps.add(Rule::Mul, count, findSize(SlotKind::GridSize, id.axis));
  return steps.add(Rule::Below, steps.constant(0, kMaxInt - 1), count, 1);
}

Step Bounds::findCounter(scf::ForOp loop, const Context *context) {
  Step begin = get(loop.getLowerBound(), context);
  Step end = get(loop.getUpperBound(), context);
  Step all = steps.whole(getIntegerWidth(loop.getInductionVar()));
  if (loop.getUnsignedCmp() || getIntegerWidth(loop.getInductionVar()) == 1)
    return all;
  return steps.add(Rule::Below, steps.add(Rule::Above, all, begin), end, 1);
}

Step Bounds::findChoice(const Choice &choice, const Context *context) {
  Step truth = get(choice.condition, context);
  std::optional<bool> decided = findTruth(choice.condition, context);
  auto getSide = [&](bool side) {
    Value chosen = side ? choice.whenTrue : choice.whenFalse;
    if (decided || isInvariant(chosen) || context->choices >= kMaxChoices)
      return get(chosen, context);
    Context *inner = extend(context);
    ++inner->choices;
    return get(chosen, assume(inner, choice.condition, side));
  };
  if (decided)
    return getSide(*decided);
  Step whenTrue = getSide(true);
  return steps.choose(truth, whenTrue, getSide(false));
}

/// Sees that `x - x / y * y` is a remainder, as long as the fix-ups for a
/// divisor of zero and for rounding down do nothing.
std::optional<Step> Bounds::findRemainder(arith::SubIOp difference,
                                          const Context *context) {
  auto product = difference.getRhs().getDefiningOp<arith::MulIOp>();
  for (unsigned side = 0; product && side < 2; ++side) {
    Value quotient = product->getOperand(side);
    Value factor = product->getOperand(1 - side);
    Step isPlain = steps.constant(1);
    if (auto rounded = quotient.getDefiningOp<arith::SubIOp>()) {
      quotient = rounded.getLhs();
      isPlain = steps.isZero(get(rounded.getRhs(), context));
    }
    auto division = quotient.getDefiningOp<arith::DivSIOp>();
    if (!division || division.getLhs() != difference.getLhs())
      continue;
    Value divisor = division.getRhs();
    if (auto safe = divisor.getDefiningOp<arith::SelectOp>();
        safe && divisor != factor) {
      divisor = safe.getFalseValue();
      isPlain =
          steps.both(isPlain, steps.isZero(get(safe.getCondition(), context)));
    }
    if (divisor != factor)
      continue;
    Step dividend = get(difference.getLhs(), context);
    Step rest = steps.add(Rule::Rem, dividend, get(divisor, context));
    return steps.choose(isPlain, rest, steps.whole(64));
  }
  return std::nullopt;
}

/// Lists the constants that a trip may add to `carried` to give `next`.
static bool findIncrements(Value carried, Value next, int depth,
                           SmallVectorImpl<int64_t> &increments,
                           int64_t added) {
  if (next == carried) {
    increments.push_back(added);
    return true;
  }
  if (depth == 0)
    return false;
  if (std::optional<Choice> choice = matchChoice(next))
    return findIncrements(carried, choice->whenTrue, depth - 1, increments,
                          added) &&
           findIncrements(carried, choice->whenFalse, depth - 1, increments,
                          added);
  Operation *op = next.getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op))
    return false;
  std::optional<int64_t> step = getConstant(op->getOperand(1));
  return step && llvm::isInt<32>(*step) &&
         findIncrements(carried, op->getOperand(0), depth - 1, increments,
                        isa<arith::AddIOp>(op) ? added + *step : added - *step);
}

/// A count that a loop keeps, as in `if keep: at += 1`, is bounded by its
/// trips.
std::optional<Step> Bounds::findRunningSum(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop = dyn_cast<scf::ForOp>(argument ? argument.getOwner()->getParentOp()
                                            : value.getDefiningOp());
  if (!loop || loop.getUnsignedCmp() || getIntegerWidth(value) < 32)
    return std::nullopt;
  unsigned i = argument ? argument.getArgNumber() - 1
                        : cast<OpResult>(value).getResultNumber();
  SmallVector<int64_t> increments;
  if (!findIncrements(loop.getRegionIterArg(i), loop.getYieldedValues()[i],
                      /*depth=*/6, increments, 0))
    return std::nullopt;
  const Context *around = getContext(loop->getBlock());
  Step begin = get(loop.getLowerBound(), around);
  Step span =
      steps.add(Rule::Distance, begin, get(loop.getUpperBound(), around), 1);
  // A step is at least one. The body sees the trips before its own.
  Step trips =
      steps.add(Rule::Hull, steps.constant(0),
                steps.add(Rule::Sub, span, steps.constant(argument ? 1 : 0)));
  auto [least, most] = std::ranges::minmax(increments);
  Step added = steps.add(Rule::Mul, trips, steps.constant(least, most));
  Step initial = get(loop.getInitArgs()[i], around);
  return steps.wrap(steps.add(Rule::Add, initial, added),
                    getIntegerWidth(value));
}

/// A load that a check forbids gives zero.
static std::optional<abi::Interval> findEntries(LoadOp load) {
  auto table = load.getBuffer().getDefiningOp<TableOp>();
  if (!table || table.getValues().getElementType() != load.getType())
    return std::nullopt;
  abi::Interval entries{0, 0};
  for (const APInt &entry : table.getValues().getValues<APInt>())
    entries = {std::min(entries.low, entry.getSExtValue()),
               std::max(entries.high, entry.getSExtValue())};
  return entries;
}

Step Bounds::find(Value value, const Context *context) {
  unsigned width = getIntegerWidth(value);
  if (std::optional<abi::Slot> slot = findLaunchInput(value); slot && width > 1)
    return findInput(value, *slot);
  if (std::optional<Choice> choice = matchChoice(value))
    return findChoice(*choice, context);
  SmallVector<OpOperand *, 2> incoming = getIncoming(value);
  if (incoming.size() == 1)
    return get(incoming.front()->get(), context);
  if (incoming.size() == 2) {
    if (!carried.contains(incoming.back())) {
      Block *around = incoming.front()->getOwner()->getBlock();
      Step initial = get(incoming.front()->get(), getContext(around));
      carried.try_emplace(incoming.back(), steps.carry(initial, width));
    }
    Step range = carried[incoming.back()];
    std::optional<Step> sum = findRunningSum(value);
    return sum ? steps.add(Rule::Meet, range, *sum) : range;
  }
  Operation *op = value.getDefiningOp();
  if (!op) {
    scf::ForOp loop = scf::getForInductionVarOwner(value);
    return loop ? findCounter(loop, context) : steps.whole(width);
  }
  if (std::optional<Atom> id = matchId(op))
    return findId(*id);
  if (warpSize != 0 && isa<WarpSizeOp>(op))
    return steps.constant(warpSize);
  if (isa<LaneIdOp>(op))
    return steps.constant(0, (warpSize ? warpSize : kMaxBlockThreads) - 1);
  if (isa<WarpIdOp>(op)) {
    Step threads = steps.constant(1);
    for (size_t axis = 0; axis < 3; ++axis)
      threads =
          steps.add(Rule::Mul, threads, findSize(SlotKind::BlockSize, axis));
    Step thread = steps.add(
        Rule::Below, steps.constant(0, kMaxBlockThreads - 1), threads, 1);
    return steps.add(Rule::Div, thread,
                     steps.constant(std::max<int64_t>(warpSize, 1)));
  }
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return findComparison(compare, context);
  // If the promise is false, the value may be that of another thread.
  if (isa<AssumeUniformOp>(op))
    return get(op->getOperand(0), getContext(op->getBlock()));
  if (auto load = dyn_cast<LoadOp>(op))
    if (std::optional<abi::Interval> entries = findEntries(load))
      return steps.constant(entries->low, entries->high);
  std::optional<Step> range =
      steps.apply(op, [&](Value operand) { return get(operand, context); });
  if (auto difference = dyn_cast<arith::SubIOp>(op); difference && range)
    if (std::optional<Step> rest = findRemainder(difference, context))
      return steps.add(Rule::Meet, *range, *rest);
  return range ? *range : steps.whole(width);
}

void Bounds::finish() {
  for (size_t i = 0; i < carried.size(); ++i) {
    auto [next, step] = carried.begin()[i];
    steps.setNext(step,
                  get(next->get(), getContext(next->getOwner()->getBlock())));
  }
}

} // namespace sarek::proof
