// What the conditions of branches and loops say about a kernel's integers.

#include "Bounds.h"
#include "Flags.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek::proof {

/// Bounds the work for each value, and the stack for a long condition.
static constexpr int kMaxConditions = 128, kMaxDepth = 100;

/// The context and those around it, the innermost first.
static SmallVector<const Context *, 32> listAround(const Context *context) {
  SmallVector<const Context *, 32> all;
  for (; context && all.size() < kMaxConditions; context = context->outer)
    all.push_back(context);
  return all;
}

Context *Bounds::extend(const Context *outer) {
  return &contexts.emplace_back(
      Context{outer, outer->isReached, outer->choices});
}

Step Bounds::holds(Step truth, const Context *context) {
  return steps.choose(context->isReached, truth, steps.constant(1));
}

const Context *Bounds::getContext(Block *block) {
  if (const Context *found = ofBlock.lookup(block))
    return found;
  Operation *op = block->getParentOp();
  const Context *context = getContext(op->getBlock());
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    context =
        assume(context, branch.getCondition(), block == branch.thenBlock());
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    using enum arith::CmpIPredicate;
    bool isUnsigned = loop.getUnsignedCmp();
    Value begin = loop.getLowerBound(), end = loop.getUpperBound();
    Context *entered = extend(context);
    entered->isReached = steps.both(context->isReached,
                                    findLess(begin, end, isUnsigned, context));
    context = assumeOrder(entered, isUnsigned ? ule : sle, begin,
                          loop.getInductionVar());
    context = assumeOrder(context, isUnsigned ? ult : slt,
                          loop.getInductionVar(), end);
  } else if (auto loop = dyn_cast<scf::WhileOp>(op);
             loop && block == loop.getAfterBody()) {
    context = assume(context, loop.getConditionOp().getCondition(), true);
  }
  return ofBlock[block] = context;
}

const Context *Bounds::assume(const Context *outer, Value condition,
                              bool truth) {
  if (const Context *found = assumed.lookup({outer, condition, truth}))
    return found;
  Step value = get(condition, outer);
  Context *own = extend(outer);
  own->condition = condition;
  own->truth = truth;
  own->isReached =
      steps.both(outer->isReached, truth ? value : steps.negate(value));

  llvm::SaveAndRestore deeper(depth, depth + 1);
  const Context *context = own;
  Operation *op = depth < kMaxDepth ? condition.getDefiningOp() : nullptr;
  if (!op) {
    // The condition itself is all that is known.
  } else if (truth ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op)) {
    for (Value operand : op->getOperands())
      context = assume(context, operand, truth);
  } else if (isa<arith::XOrIOp>(op) && getConstant(op->getOperand(1)) == -1) {
    context = assume(context, op->getOperand(0), !truth);
  } else if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    Predicate predicate = compare.getPredicate();
    context = assumeOrder(context,
                          truth ? predicate : arith::invertPredicate(predicate),
                          compare.getLhs(), compare.getRhs());
  } else if (std::optional<Choice> choice = matchChoice(condition)) {
    // A side that gives the other truth value has not been taken.
    auto [test, yes, no] = *choice;
    for (bool side : {false, true}) {
      Context other{.condition = test, .truth = !side};
      if (findTruth(side ? no : yes, &other) == !truth) {
        context = assume(assume(context, test, side), side ? yes : no, truth);
        break;
      }
    }
  }
  if (truth && depth < kMaxDepth)
    for (Value implied : findImpliedComparisons(condition))
      if (!findTruth(implied, context))
        context = assume(context, implied, true);
  return assumed[{outer, condition, truth}] = context;
}

/// Writes `a > b` as `b < a`, and `a >= b` as `b <= a`.
static void putLesserFirst(Predicate &predicate, Value &a, Value &b) {
  using enum arith::CmpIPredicate;
  for (auto [greater, less] : {std::pair(sgt, slt), std::pair(sge, sle),
                               std::pair(ugt, ult), std::pair(uge, ule)})
    if (predicate == greater) {
      predicate = less;
      std::swap(a, b);
    }
}

const Context *Bounds::assumeOrder(const Context *outer, Predicate predicate,
                                   Value a, Value b) {
  using enum arith::CmpIPredicate;
  if (getIntegerWidth(a) == 1 || (isInvariant(a) && isInvariant(b)))
    return outer;
  putLesserFirst(predicate, a, b);
  Step left = get(a, outer), right = get(b, outer);
  Context *own = extend(outer);
  own->left = a;
  own->right = b;
  own->predicate = predicate;
  auto note = [&](Polynomial sum, Step range) {
    if (!sum.getVariables().empty())
      own->quantities.push_back({std::move(sum), range});
  };
  Polynomial first = indices.get(a), second = indices.get(b);
  if (predicate == eq || predicate == ne) {
    Rule rule = predicate == eq ? Rule::Meet : Rule::Except;
    note(first, steps.add(rule, left, right));
    note(second, steps.add(rule, right, left));
    return own;
  }

  // Below a natural number, the unsigned order is the signed one from zero on.
  bool isUnsigned = predicate == ult || predicate == ule;
  int64_t gap = predicate == slt || predicate == ult;
  Step isSigned = isUnsigned ? steps.isNatural(right) : steps.constant(1);
  Step low = isUnsigned ? steps.add(Rule::Meet, left, steps.naturals()) : left;
  auto noteIfSigned = [&](Polynomial sum, Rule rule, Step x, Step y,
                          Step otherwise) {
    note(std::move(sum),
         steps.choose(isSigned, steps.add(rule, x, y, gap), otherwise));
  };
  noteIfSigned(first, Rule::Below, low, right, left);
  noteIfSigned(second, Rule::Above, right, low, right);
  if (!isInvariant(a) && !isInvariant(b))
    noteIfSigned(second - first, Rule::Distance, low, right, steps.whole(64));
  return own;
}

Step Bounds::evaluate(const Polynomial &sum, const Context *context) {
  Step total = steps.constant(sum.getOffset());
  for (auto [value, factor] : indices.getSummands(sum)) {
    Step term = get(value, context);
    if (factor != 1)
      term = steps.add(Rule::Mul, term, steps.constant(factor));
    total = steps.add(Rule::Add, total, term);
  }
  return total;
}

/// If the value is a multiple of a bounded quantity plus a rest that has other
/// variables, its bounds follow from theirs. That holds modulo the width, so it
/// needs no proof that anything does not wrap.
Step Bounds::refine(Value value, Step range, const Context *context) {
  unsigned width = getIntegerWidth(value);
  Polynomial sum = indices.get(value);
  for (const Context *each : listAround(context)) {
    for (const auto &[quantity, bounds] : each->quantities) {
      SmallVector<Atom, 3> variables = quantity.getVariables();
      int64_t own = sum.getCoefficient(variables.front()).getOffset();
      int64_t other = quantity.getCoefficient(variables.front()).getOffset();
      if (own == 0 || !llvm::isInt<32>(own) || own % other != 0 ||
          width > getIntegerWidth(each->left))
        continue;
      Polynomial rest = Polynomial(sum).add(quantity, -(own / other));
      if (llvm::any_of(rest.getVariables(), [&](Atom atom) {
            return llvm::is_contained(variables, atom);
          }))
        continue;
      Step found = bounds;
      if (own != other)
        found = steps.add(Rule::Mul, found, steps.constant(own / other));
      if (rest != Polynomial())
        found = steps.add(Rule::Add, found, evaluate(rest, context));
      range = steps.add(Rule::Meet, range,
                        width == 64 ? found : steps.wrap(found, width));
    }
  }
  return range;
}

static bool areOpposite(Value a, Value b) {
  auto first = a.getDefiningOp<arith::CmpIOp>();
  auto second = b.getDefiningOp<arith::CmpIOp>();
  if (first && second)
    return first.getOperands() == second.getOperands() &&
           first.getPredicate() ==
               arith::invertPredicate(second.getPredicate());
  auto negates = [](Value x, Value y) {
    auto flip = x.getDefiningOp<arith::XOrIOp>();
    return flip && flip.getLhs() == y && getConstant(flip.getRhs()) == -1;
  };
  return negates(a, b) || negates(b, a);
}

std::optional<bool> Bounds::findTruth(Value condition, const Context *context) {
  if (std::optional<int64_t> constant = getConstant(condition))
    return *constant != 0;
  for (const Context *each : listAround(context)) {
    if (each->condition == condition)
      return each->truth;
    if (each->condition && areOpposite(each->condition, condition))
      return !each->truth;
  }
  return std::nullopt;
}

/// Intervals cannot tell that `i < n` where both vary, but a condition may.
Step Bounds::findLess(Value a, Value b, bool isUnsigned,
                      const Context *context) {
  auto isSame = [&](Value x, Value y) {
    Polynomial sum = indices.get(x);
    return sum == indices.get(y) &&
           (x.getType() == y.getType() || sum.getAtom() || sum.getConstant());
  };
  auto isGiven = [&](Predicate predicate) {
    return llvm::any_of(listAround(context), [&](const Context *each) {
      return each->left && each->predicate == predicate &&
             isSame(each->left, a) && isSame(each->right, b);
    });
  };
  if (isUnsigned && isGiven(Predicate::ult))
    return steps.constant(1);
  Step left = get(a, context), right = get(b, context);
  Step isLess = isGiven(Predicate::slt) ? steps.constant(1)
                                        : steps.add(Rule::Less, left, right);
  return isUnsigned
             ? steps.compareUnsigned(left, right, isLess, getIntegerWidth(a))
             : isLess;
}

Step Bounds::findComparison(arith::CmpIOp compare, const Context *context) {
  using enum arith::CmpIPredicate;
  Predicate predicate = compare.getPredicate();
  Value a = compare.getLhs(), b = compare.getRhs();
  if (getIntegerWidth(a) == 1)
    return steps.whole(1);
  putLesserFirst(predicate, a, b);
  if (predicate == slt || predicate == ult)
    return findLess(a, b, predicate == ult, context);
  Step isGreater = findLess(b, a, predicate == ule, context);
  if (predicate == sle || predicate == ule)
    return steps.negate(isGreater);
  Step differs = steps.add(Rule::Or, isGreater, findLess(a, b, false, context));
  return predicate == ne ? differs : steps.negate(differs);
}

} // namespace sarek::proof
