// Replaces each variable of a subscript by its bounds, until only values of the
// host are left.

#include "Inside.h"
#include "mlir/IR/Dominance.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek::fusion {

static bool addGuards(Value condition, bool truth, int depth,
                      SmallVectorImpl<Guard> &guards) {
  Operation *op = condition.getDefiningOp();
  if (!op || depth == 0)
    return false;
  if (truth ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op)) {
    bool isWhole = addGuards(op->getOperand(0), truth, depth - 1, guards);
    return addGuards(op->getOperand(1), truth, depth - 1, guards) && isWhole;
  }
  if (isa<arith::XOrIOp>(op) && getConstant(op->getOperand(1)) == -1)
    return addGuards(op->getOperand(0), !truth, depth - 1, guards);
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return false;
  using enum arith::CmpIPredicate;
  Predicate predicate = truth ? compare.getPredicate()
                              : arith::invertPredicate(compare.getPredicate());
  auto is = [&](auto... options) { return ((predicate == options) || ...); };
  bool isUnsigned = is(ult, ule, ugt, uge), isStrict = is(slt, ult, sgt, ugt);
  if (is(slt, sle, ult, ule, eq))
    guards.push_back(
        {compare.getLhs(), compare.getRhs(), isUnsigned, isStrict});
  if (is(sgt, sge, ugt, uge, eq))
    guards.push_back(
        {compare.getRhs(), compare.getLhs(), isUnsigned, isStrict});
  return !is(ne);
}

bool findGuards(Operation *op, SmallVectorImpl<Guard> &guards) {
  bool isWhole = true;
  for (; op->getParentOp(); op = op->getParentOp()) {
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
      isWhole &=
          addGuards(branch.getCondition(), op->getBlock() == branch.thenBlock(),
                    /*depth=*/8, guards);
    isWhole &= !isa<scf::WhileOp>(op->getParentOp());
  }
  return isWhole;
}

namespace {

class Bounder {
public:
  Bounder(Operation *op, const Shape &shape, HostValues &host)
      : shape(shape), host(host), analysis(shape) {
    SmallVector<Guard> guards;
    isExact = findGuards(op, guards);
    for (auto [value, limit, isUnsigned, isStrict] : guards) {
      Polynomial low = evaluate(value), high = evaluate(limit);
      if (isUnsigned && !high.getVariables().empty()) {
        isExact = false;
        continue;
      }
      if (isUnsigned)
        addLimit(low);
      addLimit(high - low - Polynomial(isStrict));
    }
  }

  Polynomial evaluate(Value value) {
    return analysis.get(value).polynomial.substitute([&](Atom atom) {
      Value own = atom.value ? findOnHost(atom.getValue()) : Value();
      return own ? analysis.get(own).polynomial : Polynomial(atom);
    });
  }

  /// Returns a truth value of the host, which is false if nothing is known.
  Value isNatural(const Polynomial &sum) {
    if (std::optional<int64_t> constant = sum.getConstant())
      return truth(*constant >= 0);
    SmallVector<Atom, 3> variables = sum.getVariables();
    if (variables.empty())
      return host.compute<arith::CmpIOp>(Predicate::sge, host.compute(sum),
                                         host.getIndex(0));
    // The bounds of a later value may hold earlier ones, and ids.
    Atom atom = *llvm::max_element(variables, [&](Atom a, Atom b) {
      return a.value && b.value ? isEarlier(a.getValue(), b.getValue()) : a < b;
    });
    Polynomial factor = sum.getCoefficient(atom);
    bool rises = llvm::all_of(factor.getTerms(),
                              [](const auto &term) { return term.second > 0; });
    if (--budget < 0 || !factor.getVariables().empty())
      return giveUp();
    auto at = [&](const Polynomial &bound) {
      return isNatural(sum + factor * (bound - Polynomial(atom)));
    };
    Value result = truth(false);
    for (const Polynomial &bound : (rises ? lows : highs)[atom])
      result = either(result, at(bound));
    result = either(result, atOwnBound(atom, rises, at));
    return both(isNatural(factor * Polynomial(rises ? 1 : -1)), result);
  }

  Value both(Value a, Value b) { return host.compute<arith::AndIOp>(a, b); }

  /// Whether the test fails only if some thread has a subscript outside.
  bool isExact = true;

private:
  /// A stage repeats the casts of the host's numbers, as of a Python int.
  Value findOnHost(Value value) {
    if (isHostValue(value))
      return value;
    Operation *op = value.getDefiningOp();
    Value source = isIntegerCast(op) ? findOnHost(op->getOperand(0)) : Value();
    if (!source)
      return {};
    Operation *copy = host.builder.clone(*op);
    copy->setOperand(0, source);
    return host.getRepresentative(copy->getResult(0));
  }

  Value truth(bool value) {
    return host.getRepresentative(host.builder.i1(value));
  }
  Value either(Value a, Value b) { return host.compute<arith::OrIOp>(a, b); }
  Value giveUp() {
    isExact = false;
    return truth(false);
  }

  bool isEarlier(Value a, Value b) const {
    Operation *op = b.getDefiningOp();
    return a != b && dominance.properlyDominates(
                         a, op ? op : &b.getParentBlock()->front());
  }

  /// Notes that `room` is not negative, if that bounds a single variable.
  void addLimit(const Polynomial &room) {
    SmallVector<Atom, 3> variables = room.getVariables();
    Atom atom = variables.size() == 1 ? variables.front() : Atom{Atom::Trip};
    int64_t factor = room.getCoefficient(atom).getConstant().value_or(0);
    if (std::abs(factor) != 1) {
      isExact = false;
      return;
    }
    Polynomial bound = Polynomial(atom) - room * Polynomial(factor);
    if (atom.kind == Atom::BlockId) {
      bound = bound * Polynomial(atom.blockSize) +
              Polynomial(factor < 0 ? atom.blockSize - 1 : 0);
      atom = Atom::id(Atom::GlobalId, atom.axis);
    }
    // A test of a computed value may also bound what it is computed from.
    isExact &= !atom.value || isa<BlockArgument>(atom.getValue());
    (factor > 0 ? lows : highs)[atom].push_back(bound);
  }

  Value atOwnBound(Atom atom, bool isLow,
                   function_ref<Value(const Polynomial &)> at) {
    if (atom.kind == Atom::GlobalId)
      return at(isLow ? Polynomial()
                      : evaluate(shape.grid[atom.axis]) *
                                Polynomial(shape.block[atom.axis]) -
                            Polynomial(1));
    if (!atom.value)
      return giveUp();
    Value value = atom.getValue();
    if (scf::ForOp loop = scf::getForInductionVarOwner(value);
        loop && value == loop.getInductionVar() && !loop.getUnsignedCmp()) {
      Polynomial begin = evaluate(loop.getLowerBound());
      isExact &= isLow || getConstant(loop.getStep()) == 1;
      return at(isLow ? begin : evaluate(loop.getUpperBound()) - Polynomial(1));
    }
    Operation *op = value.getDefiningOp();
    if (!isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(op))
      return giveUp();
    Value first = at(evaluate(op->getOperand(0)));
    Value second = at(evaluate(op->getOperand(1)));
    return isa<arith::MinSIOp>(op) == isLow ? both(first, second)
                                            : either(first, second);
  }

  const Shape &shape;
  HostValues &host;
  Subscripts analysis;
  DominanceInfo dominance;
  std::map<Atom, SmallVector<Polynomial, 1>> lows, highs;
  int budget = 64;
};

} // namespace

bool assumeInside(Operation *op, Value subscript, Value size,
                  const Shape &shape, HostValues &host,
                  Assumptions &assumptions) {
  Bounder bounder(op, shape, host);
  Polynomial index = bounder.evaluate(subscript);
  Value isAbove = bounder.isNatural(index);
  Value isInside =
      bounder.both(isAbove, bounder.isNatural(bounder.evaluate(size) - index -
                                              Polynomial(1)));
  if (!bounder.isExact && getConstant(isInside) != -1)
    return false;
  assumptions.conditions.insert(isInside);
  return true;
}

void keepFaults(Operation *access, const Shape &shape, HostValues &host,
                Assumptions &assumptions) {
  for (auto [axis, subscript] : llvm::enumerate(getIndices(access))) {
    Value size = host.getSize(getBuffer(access), static_cast<int64_t>(axis));
    if (Emitter b(access);
        !assumeInside(access, subscript, size, shape, host, assumptions))
      CheckIndexOp::create(b, b.resize(subscript, b.getIndexType(), true), size,
                           axis);
  }
}

bool assumeGoodIndices(Stage &stage, HostValues &host) {
  bool hasDropped = false;
  for (FromEndOp op : collectOps<FromEndOp>(stage.getBody().getParentOp())) {
    Bounder bounder(op, stage.shape, host);
    Polynomial index = bounder.evaluate(op.getIndex());
    Value isNatural = bounder.isNatural(index);
    bool onlyAdds = llvm::all_of(
        index.getTerms(), [](const auto &term) { return term.second > 0; });
    std::optional<int64_t> known = getConstant(isNatural);
    if (known ? *known == 0 : !bounder.isExact && !onlyAdds)
      continue;
    stage.assumptions.conditions.insert(isNatural);
    replaceOp(op, op.getIndex());
    hasDropped = true;
  }
  for (auto check : collectOps<CheckIndexOp>(stage.getBody().getParentOp())) {
    if (isHostValue(check.getSize()) &&
        assumeInside(check, check.getIndex(), check.getSize(), stage.shape,
                     host, stage.assumptions)) {
      check.erase();
      hasDropped = true;
    }
  }
  return hasDropped;
}

} // namespace sarek::fusion
