// Evaluates subscripts as polynomials.

#include "Index.h"
#include "sarek/Dialect/Layout.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek::fusion {

/// Anything larger is no subscript worth knowing, and could grow exponentially.
static constexpr size_t kMaxTerms = 16, kMaxDegree = 4;
static constexpr int kMaxDepth = 64;

void Shape::assumeValid(HostValues &host, Assumptions &assumptions) const {
  for (auto [blocks, threads] : llvm::zip(grid, block))
    assumptions.conditions.insert(
        host.isWithin(blocks, std::numeric_limits<int32_t>::max() / threads));
}

void Polynomial::add(const Monomial &monomial, uint64_t coefficient) {
  int64_t &sum = terms[monomial];
  sum = static_cast<int64_t>(sum + coefficient);
  if (sum == 0)
    terms.erase(monomial);
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (const auto &[monomial, coefficient] : other.terms)
    sum.add(monomial, coefficient);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial product;
  for (const auto &[left, a] : terms) {
    for (const auto &[right, b] : other.terms) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      product.add(both, static_cast<uint64_t>(a) * b);
    }
  }
  return product;
}

Polynomial Polynomial::narrow() const {
  Polynomial result;
  for (const auto &[monomial, coefficient] : terms)
    result.add(monomial, static_cast<int32_t>(coefficient));
  return result;
}

std::optional<int64_t> Polynomial::getConstant() const {
  if (terms.empty())
    return 0;
  if (terms.size() == 1 && terms.begin()->first.empty())
    return terms.begin()->second;
  return std::nullopt;
}

std::optional<Atom> Polynomial::getAtom() const {
  if (terms.size() == 1 && terms.begin()->first.size() == 1 &&
      terms.begin()->second == 1)
    return terms.begin()->first.front();
  return std::nullopt;
}

bool Polynomial::has(Atom::Kind kind) const {
  return llvm::any_of(terms, [&](const auto &term) {
    return llvm::any_of(term.first,
                        [&](const Atom &atom) { return atom.kind == kind; });
  });
}

Polynomial Polynomial::getCoefficient(Atom atom) const {
  Polynomial result;
  for (const auto &[monomial, coefficient] : terms) {
    Monomial rest = monomial;
    if (auto found = llvm::find(rest, atom); found != rest.end()) {
      rest.erase(found);
      result.add(rest, coefficient);
    }
  }
  return result;
}

SmallVector<Atom, 3> Polynomial::getVariables() const {
  SmallVector<Atom, 3> variables;
  for (const auto &term : terms)
    for (const Atom &atom : term.first)
      if (atom.kind != Atom::OfHost && !llvm::is_contained(variables, atom))
        variables.push_back(atom);
  return variables;
}

static std::string describeAtom(const Atom &atom) {
  if (atom.kind == Atom::OfHost)
    return "n";
  return (atom.kind == Atom::GlobalId ? "global_id." : "block_id.") +
         stringifyEnum(static_cast<Axis>(atom.axis)).str();
}

std::string Polynomial::describe() const {
  if (has(Atom::Opaque) || has(Atom::Trip))
    return "?";
  std::string text;
  auto print = [&](const Monomial &monomial, int64_t coefficient) {
    if (!text.empty())
      text += coefficient < 0 ? " - " : " + ";
    else if (coefficient < 0)
      text += "-";
    uint64_t size = llvm::AbsoluteValue(coefficient);
    SmallVector<std::string> factors;
    if (size != 1 || monomial.empty())
      factors.push_back(std::to_string(size));
    llvm::append_range(factors, llvm::map_range(monomial, describeAtom));
    text += llvm::join(factors, " * ");
  };
  for (const auto &[monomial, coefficient] : terms)
    if (!monomial.empty())
      print(monomial, coefficient);
  if (auto constant = terms.find({}); constant != terms.end())
    print({}, constant->second);
  return text.empty() ? "0" : text;
}

static unsigned getWidth(Value value) {
  return value.getType().isIntOrIndex() ? getBitWidth(value.getType()) : 0;
}

static bool isSignedCast(Operation *op) {
  return isa_and_nonnull<arith::IndexCastOp, arith::ExtSIOp>(op);
}

static bool isCast(Operation *op) {
  return isSignedCast(op) ||
         isa_and_nonnull<arith::IndexCastUIOp, arith::ExtUIOp, arith::TruncIOp>(
             op);
}

/// Whether an i32 that is `polynomial` modulo 2^32 is so without the modulus.
static bool cannotWrap(const Polynomial &polynomial, bool isSigned) {
  if (std::optional<int64_t> constant = polynomial.getConstant())
    return isSigned || *constant >= 0;
  std::optional<Atom> atom = polynomial.getAtom();
  if (!atom)
    return false;
  return !atom->value || (isSigned && getWidth(atom->getValue()) == 32);
}

std::optional<Polynomial> IndexAnalysis::evaluateId(Operation *op) const {
  auto global = [&](Axis axis) {
    return Polynomial(Atom{Atom::GlobalId, static_cast<unsigned>(axis)});
  };
  auto size = [&](Axis axis) { return shape.block[static_cast<size_t>(axis)]; };
  auto block = [&](Axis axis) {
    if (size(axis) == 1)
      return global(axis);
    if (shape.hasOneBlock(static_cast<size_t>(axis)))
      return Polynomial();
    return Polynomial(
        Atom{Atom::BlockId, static_cast<unsigned>(axis), size(axis)});
  };
  if (auto id = dyn_cast<GlobalIdOp>(op))
    return global(id.getAxis());
  if (auto id = dyn_cast<BlockIdOp>(op))
    return block(id.getAxis());
  if (auto id = dyn_cast<ThreadIdOp>(op))
    return global(id.getAxis()) -
           block(id.getAxis()) * Polynomial(size(id.getAxis()));
  return std::nullopt;
}

std::optional<Polynomial> IndexAnalysis::evaluateExactly(Operation *op) {
  auto operand = [&](unsigned i) { return evaluate(op->getOperand(i)); };
  if (isa<arith::AddIOp>(op))
    return operand(0) + operand(1);
  if (isa<arith::SubIOp>(op))
    return operand(0) - operand(1);
  if (isa<arith::MulIOp>(op))
    return operand(0) * operand(1);
  if (isa<arith::ShLIOp>(op))
    if (std::optional<int64_t> count = getConstant(op->getOperand(1));
        count && *count >= 0 && *count < 31)
      return operand(0) * Polynomial(int64_t{1} << *count);
  if (auto dim = dyn_cast<GridDimOp>(op))
    return evaluate(shape.grid[static_cast<size_t>(dim.getAxis())]);
  if (!isCast(op) || getWidth(op->getOperand(0)) < 32)
    return evaluateId(op);
  Value source = op->getOperand(0);
  if (getWidth(source) >= getWidth(op->getResult(0)) || mode == Rough ||
      isa_and_nonnull<ThreadIdOp, GridDimOp>(source.getDefiningOp()) ||
      cannotWrap(operand(0), isSignedCast(op)))
    return operand(0);
  return std::nullopt;
}

std::optional<Atom> getTripOf(Operation *loop) {
  Block &entry = loop->getRegion(0).front();
  if (entry.getNumArguments() == 0)
    return std::nullopt;
  return Atom::of(Atom::Trip, entry.getArgument(0));
}

/// Knows a value that each trip of a `while` loop adds the same to.
std::optional<Polynomial> IndexAnalysis::evaluateCarried(BlockArgument value,
                                                         scf::WhileOp loop) {
  unsigned i = value.getArgNumber();
  if (value.getOwner() == loop.getAfterBody())
    return evaluate(loop.getConditionOp().getArgs()[i]);
  Polynomial current(Atom::of(Atom::Opaque, value));
  IndexAnalysis oneTrip(shape, mode);
  oneTrip.depth = depth + kMaxDepth / 4;
  oneTrip.known[value] = current;
  Polynomial step = oneTrip.evaluate(loop.getYieldOp().getOperand(i)) - current;
  if (!step.getVariables().empty())
    return std::nullopt;
  return evaluate(loop.getInits()[i]) + step * Polynomial(*getTripOf(loop));
}

std::optional<Polynomial> IndexAnalysis::evaluateRoughly(Value value) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return evaluate(loop.getLowerBound()) +
           evaluate(loop.getStep()) * Polynomial(*getTripOf(loop));
  Operation *op = value.getDefiningOp();
  if (!op) {
    auto loop = dyn_cast<scf::WhileOp>(value.getParentBlock()->getParentOp());
    return loop ? evaluateCarried(cast<BlockArgument>(value), loop)
                : std::nullopt;
  }
  SmallVector<Value, 2> choices;
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned i = cast<OpResult>(value).getResultNumber();
    choices = {branch.thenYield().getOperand(i),
               branch.elseYield().getOperand(i)};
  } else if (isa<arith::SelectOp, arith::MinSIOp, arith::MaxSIOp,
                 arith::MinUIOp, arith::MaxUIOp>(op)) {
    choices = op->getOperands().take_back(2);
  } else if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
                 arith::RemSIOp, arith::RemUIOp, arith::ShRSIOp, arith::ShRUIOp,
                 arith::AndIOp, arith::XOrIOp>(op)) {
    choices = {op->getOperand(0)};
    sawDivision |= !evaluate(choices.front()).getVariables().empty();
  }
  std::optional<Polynomial> best;
  for (Value choice : choices) {
    if (choice.getDefiningOp<UndefOp>())
      continue;
    Polynomial found = evaluate(choice);
    if (found.has(Atom::Opaque))
      return found;
    if (!best || found.getVariables().size() > best->getVariables().size())
      best = found;
  }
  // The result of a division of the host's values is just another such value.
  if (best && best->getVariables().empty())
    return Polynomial(Atom::of(Atom::OfHost, value));
  return best;
}

Polynomial IndexAnalysis::evaluate(Value value) {
  if (std::optional<int64_t> constant = getConstant(value))
    return Polynomial(*constant);
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (isHostValue(value))
    return Polynomial(Atom::of(Atom::OfHost, value));

  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Polynomial> result;
  if (getWidth(value) >= 32 && depth < kMaxDepth) {
    if (Operation *op = value.getDefiningOp())
      result = evaluateExactly(op);
    if (!result && mode == Rough)
      result = evaluateRoughly(value);
  }
  if (!result || result->terms.size() > kMaxTerms ||
      llvm::any_of(result->terms, [](const auto &term) {
        return term.first.size() > kMaxDegree;
      }))
    result = Polynomial(Atom::of(Atom::Opaque, value));
  return known[value] = getWidth(value) == 32 ? result->narrow() : *result;
}

Index IndexAnalysis::getIndex(Value value) {
  Value source = value;
  while (!isHostValue(source) && getWidth(source) == 64 &&
         isSignedCast(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  if (getWidth(source) != 32)
    return {evaluate(value)};
  Polynomial polynomial = evaluate(source);
  return {polynomial, !cannotWrap(polynomial, /*isSigned=*/true)};
}

} // namespace sarek::fusion
