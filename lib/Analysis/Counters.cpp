// Follows a loop's counters to their steps, and to the tests that read them.

#include "sarek/Analysis/Counters.h"
#include "sarek/Analysis/IntegerOps.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace sarek {

bool isHugeStep(const APInt &step) {
  constexpr unsigned kHeadroom = 7;
  return step.getSignificantBits() + kHeadroom > step.getBitWidth();
}

/// The difference of two such numbers does not wrap.
static bool isModest(Value number) {
  APInt known;
  return matchPattern(number, m_ConstantInt(&known)) &&
         known.getSignificantBits() + 2 <= known.getBitWidth();
}

namespace {

class Counters {
public:
  explicit Counters(scf::WhileOp loop) : loop(loop) {
    for (Value carried : loop.getBeforeArguments())
      classes.insert(carried);
    loop.walk([&](Operation *op) { follow(op); });
    traceCondition(loop.getConditionOp().getCondition());
  }

  /// A sum that is not carried on, as in `x[i + 1]`, is no step.
  void findSteps(SetVector<Operation *> &found) {
    SetVector<Value> carried(llvm::from_range, loop.getBeforeArguments());
    for (size_t i = 0; i < carried.size(); ++i) {
      Value counter = carried[i];
      carried.insert_range(sources.lookup(counter));
      auto step = steps.find(counter);
      if (step != steps.end() && llvm::any_of(tests, [&](arith::CmpIOp test) {
            return mayPass(test, counter, step->second);
          }))
        found.insert(counter.getDefiningOp());
    }
  }

private:
  void join(ValueRange values, ValueRange others) {
    for (auto [value, other] : llvm::zip(values, others))
      if (classes.contains(other)) {
        classes.unionSets(value, other);
        sources[value].push_back(other);
      }
  }

  /// The constant that `op` adds to a counter, if it does.
  std::optional<APInt> findStep(Operation *op) const {
    if (op->getNumOperands() != 2 || !classes.contains(op->getOperand(0)))
      return std::nullopt;
    unsigned width = getIntegerWidth(op->getOperand(0));
    Polynomial counter(Atom::of(Atom::Opaque, op->getOperand(0)));
    std::optional<int64_t> step =
        (expandOp(op).value_or(Polynomial()) - counter).getConstant();
    if (!step || width < 2)
      return std::nullopt;
    return APInt(64, *step).zextOrTrunc(width);
  }

  void follow(Operation *op) {
    if (std::optional<APInt> step = findStep(op)) {
      join(op->getResults(), op->getOperands());
      steps.try_emplace(op->getResult(0), *step);
    } else if (isIntegerCast(op) || isa<AssumeUniformOp>(op)) {
      join(op->getResults(), op->getOperands());
    } else if (op == loop.getConditionOp()) {
      join(loop.getAfterArguments(), loop.getConditionOp().getArgs());
    } else if (op == loop.getYieldOp()) {
      join(loop.getBeforeArguments(), op->getOperands());
    } else if (auto test = dyn_cast<arith::CmpIOp>(op)) {
      tests.push_back(test);
    }
    for (Value result : op->getResults())
      if (std::optional<Choice> choice = matchChoice(result))
        join({result, result}, {choice->whenTrue, choice->whenFalse});
  }

  /// Notes for each boolean that leads to `condition` which of its values lets
  /// the loop go on. It may be both, or not known.
  void traceCondition(Value condition) {
    SmallVector<std::pair<Value, unsigned>> work{{condition, 1}};
    while (!work.empty()) {
      auto [value, goesOn] = work.pop_back_val();
      Operation *op = value.getDefiningOp();
      if (!op || !loop->isAncestor(op) ||
          !continuing.insert({value, goesOn}).second)
        continue;
      if (isa<arith::AndIOp, arith::OrIOp>(op)) {
        work.append({{op->getOperand(0), goesOn}, {op->getOperand(1), goesOn}});
      } else if (isa<arith::XOrIOp>(op) &&
                 matchPattern(op->getOperand(1), m_One())) {
        work.emplace_back(op->getOperand(0), !goesOn);
      } else if (std::optional<Choice> choice = matchChoice(value)) {
        auto [test, yes, no] = *choice;
        work.append({{yes, goesOn}, {no, goesOn}});
        if (std::optional<int64_t> known = getConstant(yes))
          work.emplace_back(test, (*known != 0) == (goesOn != 0));
        else if (std::optional<int64_t> known = getConstant(no))
          work.emplace_back(test, (*known != 0) != (goesOn != 0));
        else
          work.append({{test, 0}, {test, 1}});
      }
    }
  }

  bool beginsModestly(Value counter) {
    for (auto [carried, first] :
         llvm::zip(loop.getBeforeArguments(), loop.getInits()))
      if (classes.isEquivalent(carried, counter) && !isModest(first))
        return false;
    return true;
  }

  bool mayPass(arith::CmpIOp test, Value counter, const APInt &step) {
    bool isLeft = classes.isEquivalent(test.getLhs(), counter);
    if (!isLeft && !classes.isEquivalent(test.getRhs(), counter))
      return false;
    if (isHugeStep(step))
      return true;
    using enum arith::CmpIPredicate;
    if (llvm::is_contained({eq, ne}, test.getPredicate()))
      return !step.abs().isOne();
    if (llvm::is_contained({slt, sle, sgt, sge}, test.getPredicate()) &&
        !(isModest(test.getOperand(isLeft ? 1 : 0)) && beginsModestly(counter)))
      return true;
    bool isLess = llvm::is_contained({slt, sle, ult, ule}, test.getPredicate());
    // What the test gives as long as the counter has not come to its bound.
    unsigned early = (isLess == isLeft) != step.isNegative();
    return !continuing.contains({test.getResult(), early}) ||
           continuing.contains({test.getResult(), !early});
  }

  scf::WhileOp loop;
  /// The values that are one carried value at different times.
  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, SmallVector<Value, 2>> sources;
  /// What each sum has added.
  DenseMap<Value, APInt> steps;
  SmallVector<arith::CmpIOp> tests;
  DenseSet<std::pair<Value, unsigned>> continuing;
};

} // namespace

SetVector<Operation *> findStepsThatMayWrap(Operation *root) {
  SetVector<Operation *> found;
  root->walk([&](scf::WhileOp loop) { Counters(loop).findSteps(found); });
  return found;
}

} // namespace sarek
