// The rules by which integers become polynomials.

#include "sarek/Analysis/IndexAnalysis.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek {

using llvm::ConstantRange;

/// A larger polynomial becomes one atom, as it could grow exponentially.
static constexpr size_t kMaxTerms = 16, kMaxDegree = 4;
/// This bounds the stack. A value that lies deeper becomes an atom.
static constexpr int kMaxDepth = 200;

static bool isWithin(const ConstantRange &range, int64_t most) {
  return range.getUnsignedMax().ule(most);
}

static bool isArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa_and_nonnull<FunctionOpInterface>(
             value.getParentBlock()->getParentOp());
}

Polynomial IndexAnalysis::makeAtom(Value value) {
  if (getIntegerWidth(value) != 0)
    if (std::optional<int64_t> single = ranges.getSingle(value))
      return Polynomial(*single);
  order.try_emplace(value, order.size());
  bool isFixed = (isParameter ? isParameter(value) : isArgument(value)) ||
                 isa_and_nonnull<BlockDimOp, GridDimOp>(value.getDefiningOp());
  return Polynomial(Atom::of(isFixed ? Atom::Parameter : Atom::Opaque, value));
}

Polynomial IndexAnalysis::evaluate(Value value, unsigned bits) {
  unsigned width = getIntegerWidth(value);
  bits = width > 32 ? bits : 32;
  if (std::optional<int64_t> constant = getConstant(value))
    return Polynomial(*constant).wrap(bits);
  if (auto found = known.find({value, bits}); found != known.end())
    return found->second;

  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Polynomial> result;
  if (width >= 32 && depth < kMaxDepth &&
      !(isParameter && isParameter(value))) {
    if (Operation *op = value.getDefiningOp())
      result = evaluateOp(op, bits);
    if (!result && mode == Rough)
      result = evaluateRoughly(value);
  }
  if (!result || result->getTerms().size() > kMaxTerms ||
      llvm::any_of(result->getTerms(), [&](const Polynomial::Term &term) {
        return term.first.size() > (mode == Linear ? 1 : kMaxDegree);
      }))
    result = makeAtom(value);
  known.try_emplace({value, bits}, result->wrap(bits));
  return std::move(*result);
}

std::optional<Polynomial> IndexAnalysis::evaluateOp(Operation *op,
                                                    unsigned bits) {
  auto operand = [&](Value value) { return evaluate(value, bits); };
  if (std::optional<Polynomial> sum = expandOp(op, operand)) {
    if (hasRemainder)
      undoDivisions(*sum, bits);
    return sum;
  }
  if (isIntegerCast(op))
    return evaluateCast(op, bits);
  if (isa<GuardOp>(op) || (mode == Rough && isa<FromEndOp>(op)))
    return operand(op->getOperand(0));
  if (std::optional<Atom> id = matchId(op); id && mode != Linear)
    return evaluateId(*id);
  if (mode == Rough)
    return std::nullopt;
  if (std::optional<Division> division = findDivision(op))
    return evaluateDivision(*division);
  // Where one operand has only zeros, `or` adds the other.
  if (isa<arith::OrIOp>(op))
    for (unsigned low : {0, 1})
      if (ranges.get(op->getOperand(low)).getActiveBits() <=
          get(op->getOperand(1 - low)).countLowZeros()) {
        Polynomial first = operand(op->getOperand(0));
        return first + operand(op->getOperand(1));
      }
  return evaluateClamp(op, bits);
}

Polynomial IndexAnalysis::evaluateId(Atom id) const {
  int64_t size = ranges.getSizes().block[id.axis];
  Polynomial thread, block;
  if (size != 1)
    thread = Polynomial(Atom::id(Atom::ThreadId, id.axis));
  if (ranges.getSizes().grid[id.axis] != 1)
    block = Polynomial(Atom::id(Atom::BlockId, id.axis, size));
  if (id.kind != Atom::GlobalId)
    return id.kind == Atom::ThreadId ? thread : block;
  return size ? block * Polynomial(size) + thread : Polynomial(id);
}

/// An extension keeps the polynomial if that is in the range of the source's
/// type. They then differ by a multiple of 2^32 that can only be zero.
std::optional<Polynomial> IndexAnalysis::evaluateCast(Operation *op,
                                                      unsigned bits) {
  unsigned width = getIntegerWidth(op->getOperand(0));
  if (width < 32)
    return std::nullopt;
  Polynomial source = evaluate(op->getOperand(0), bits);
  if (width >= bits || mode == Rough)
    return source;
  ConstantRange range = ranges.get(source);
  if ((isSignedCast(op) ? range.getMinSignedBits() : range.getActiveBits()) <=
      width)
    return source;
  return std::nullopt;
}

std::optional<Division> IndexAnalysis::findDivision(Operation *op) {
  return matchDivision(op,
                       [&](Value value) { return ranges.getSingle(value); });
}

/// Splits the dividend into `divisor * quotient + rest`, where ranges show the
/// rest to be the remainder.
std::optional<Polynomial>
IndexAnalysis::evaluateDivision(const Division &division) {
  int64_t divisor = division.divisor;
  if (divisor == 0)
    return std::nullopt;
  hasRemainder |= division.part == Division::Remainder;
  Polynomial dividend = get(division.dividend), quotient, rest;
  for (const auto &[monomial, coefficient] : dividend.getTerms()) {
    if (monomial.empty() || coefficient % divisor == 0) {
      quotient.add(monomial, llvm::divideFloorSigned(coefficient, divisor));
      rest.add(monomial, llvm::mod(coefficient, divisor));
    } else {
      rest.add(monomial, coefficient);
    }
  }
  // The rest may lie between any two neighbouring multiples of the divisor.
  Polynomial carry(llvm::divideFloorSigned(
      ranges.get(rest).getSignedMin().getSExtValue(), divisor));
  quotient.add(carry, 1);
  rest.add(carry, -divisor);
  if (!isWithin(ranges.get(rest), divisor - 1))
    return std::nullopt;
  // The low bits of a number are the same whether or not it has wrapped.
  bool takesBits = division.part != Division::Quotient &&
                   division.rounding != Division::TowardZero &&
                   llvm::isPowerOf2_64(divisor);
  int64_t room =
      llvm::maxIntN(getIntegerWidth(division.dividend)) - divisor + 1;
  if (!takesBits && !isWithin(ranges.get(quotient), room / divisor))
    return std::nullopt;
  if (division.part == Division::Multiple)
    return dividend - rest;
  return division.part == Division::Quotient ? quotient : rest;
}

bool IndexAnalysis::areParts(const Division &quotient,
                             const Division &remainder) {
  if (quotient.part != Division::Quotient || quotient.divisor == 0 ||
      quotient.divisor != remainder.divisor ||
      quotient.dividend != remainder.dividend)
    return false;
  bool takesBits = quotient.rounding != Division::TowardZero &&
                   remainder.rounding != Division::TowardZero &&
                   llvm::isPowerOf2_64(quotient.divisor);
  return takesBits || quotient.rounding == remainder.rounding ||
         ranges.get(quotient.dividend).isAllNonNegative();
}

/// Puts `x` for `d * (x / d) + x % d`.
void IndexAnalysis::undoDivisions(Polynomial &sum, unsigned bits) {
  SmallVector<std::pair<Atom, Division>, 2> parts;
  for (Atom atom : sum.getVariables())
    if (atom.value && getIntegerWidth(atom.getValue()) >= bits)
      if (auto division = findDivision(atom.getValue().getDefiningOp()))
        parts.emplace_back(atom, *division);
  for (auto [r, remainder] : parts) {
    for (auto [q, quotient] : parts) {
      if (remainder.part != Division::Remainder ||
          !areParts(quotient, remainder))
        continue;
      Polynomial factor = sum.getCoefficient(r), divisor(quotient.divisor);
      if (!factor.getConstant() || sum.getCoefficient(q) != factor * divisor)
        continue;
      sum.add(evaluate(quotient.dividend, bits) - divisor * Polynomial(q) -
                  Polynomial(r),
              factor.getOffset());
      return undoDivisions(sum, bits);
    }
  }
}

/// A minimum or maximum is one of its operands, if their order is known.
std::optional<Polynomial> IndexAnalysis::evaluateClamp(Operation *op,
                                                       unsigned bits) {
  bool isUnsigned = isa<arith::MinUIOp, arith::MaxUIOp>(op);
  if (!isUnsigned && !isa<arith::MinSIOp, arith::MaxSIOp>(op))
    return std::nullopt;
  Value low = op->getOperand(0), high = op->getOperand(1);
  if (isUnsigned && !(ranges.get(low).isAllNonNegative() &&
                      ranges.get(high).isAllNonNegative()))
    return std::nullopt;
  ConstantRange difference = getDifference(high, low);
  if (difference.getSignedMax().isNonPositive())
    std::swap(low, high);
  else if (!difference.isAllNonNegative())
    return std::nullopt;
  return evaluate(isa<arith::MinSIOp, arith::MinUIOp>(op) ? low : high, bits);
}

ConstantRange IndexAnalysis::getDifference(Value a, Value b) {
  ConstantRange first = ranges.get(a).signExtend(128);
  ConstantRange second = ranges.get(b).signExtend(128);
  unsigned bits = first.unionWith(second).getMinSignedBits() <= 32 ? 32 : 64;
  bits = std::min(bits, std::max(getIntegerWidth(a), 32U));
  Polynomial minuend = evaluate(a, bits);
  ConstantRange distance =
      ranges.get((minuend - evaluate(b, bits)).wrap(bits)).signExtend(128);
  // `a` is `b + distance` modulo 2^bits, and exactly so if that sum fits.
  if (second.add(distance).getMinSignedBits() > bits)
    return first.sub(second);
  return first.sub(second).intersectWith(distance, ConstantRange::Signed);
}

std::optional<Polynomial> IndexAnalysis::getStep(Value counter) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(counter);
      loop && counter == loop.getInductionVar())
    return get(loop.getStep());
  auto argument = dyn_cast<BlockArgument>(counter);
  auto loop = dyn_cast_or_null<scf::WhileOp>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  if (!loop)
    return std::nullopt;
  ValueRange passedOn = loop.getConditionOp().getArgs();
  if (argument.getOwner() == loop.getAfterBody())
    argument = dyn_cast<BlockArgument>(passedOn[argument.getArgNumber()]);
  if (!argument || argument.getOwner() != loop.getBeforeBody())
    return std::nullopt;

  // Within one trip, the counter is the same atom in both regions.
  IndexAnalysis trip(ranges, mode, isParameter);
  trip.depth = depth + kMaxDepth / 4;
  Polynomial current(Atom::of(Atom::Opaque, argument));
  for (unsigned bits : {32, 64}) {
    trip.known[{argument, bits}] = current;
    for (auto [before, after] : llvm::zip(passedOn, loop.getAfterArguments()))
      if (before == argument)
        trip.known[{after, bits}] = current;
  }
  Polynomial step =
      trip.get(loop.getYieldOp().getOperand(argument.getArgNumber())) - current;
  if (llvm::any_of(step.getVariables(), [&](Atom atom) {
        return atom.value && !loop.isDefinedOutsideOfLoop(atom.getValue());
      }))
    return std::nullopt;
  return step;
}

std::optional<Atom> getTripOf(Operation *loop) {
  Block &entry = loop->getRegion(0).front();
  if (entry.getNumArguments() == 0)
    return std::nullopt;
  return Atom::of(Atom::Trip, entry.getArgument(0));
}

std::optional<Polynomial> IndexAnalysis::evaluateRoughly(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *loop = argument.getOwner()->getParentOp();
    auto open = dyn_cast_or_null<scf::WhileOp>(loop);
    if (open && argument.getOwner() == open.getAfterBody())
      return get(open.getConditionOp().getArgs()[argument.getArgNumber()]);
    // In both kinds of loop, a counter begins as the operand in its position.
    if (std::optional<Polynomial> step = getStep(value))
      return get(loop->getOperand(argument.getArgNumber())) +
             *step * Polynomial(*getTripOf(loop));
    return std::nullopt;
  }
  Operation *op = value.getDefiningOp();
  SmallVector<Value, 2> candidates;
  if (std::optional<Choice> choice = matchChoice(value)) {
    candidates = {choice->whenTrue, choice->whenFalse};
  } else if (isClamp(op)) {
    candidates = op->getOperands();
  } else if (matchDivision(op) || isa<arith::AndIOp, arith::XOrIOp>(op)) {
    candidates = {op->getOperand(0)};
    sawDivision |= !get(candidates.front()).getVariables().empty();
  }
  // The candidate that varies in the most ways stands for the result.
  std::optional<Polynomial> best;
  for (Value candidate : candidates) {
    if (candidate.getDefiningOp<UndefOp>())
      continue;
    Polynomial found = get(candidate);
    if (found.has(Atom::Opaque))
      return found;
    if (!best || found.getVariables().size() > best->getVariables().size())
      best = found;
  }
  // What follows from parameters alone is just another parameter.
  if (best && best->getVariables().empty())
    return Polynomial(Atom::of(Atom::Parameter, value));
  return best;
}

const Polynomial *IndexAnalysis::getBase(const Polynomial &polynomial) {
  auto found = bases.find(polynomial.getVariableTerms());
  if (found != bases.end())
    return found->second.get();
  auto base = std::make_unique<Polynomial>(polynomial -
                                           Polynomial(polynomial.getOffset()));
  std::unique_ptr<Polynomial> &entry = bases[base->getTerms()];
  entry = std::move(base);
  return entry.get();
}

SmallVector<std::pair<Value, int64_t>>
IndexAnalysis::getSummands(const Polynomial &sum) {
  SmallVector<std::pair<Value, int64_t>> summands;
  for (const auto &[monomial, coefficient] : sum.getVariableTerms()) {
    summands.emplace_back(monomial.front().getValue(), coefficient);
    order.try_emplace(summands.back().first, order.size());
  }
  std::ranges::sort(summands, {},
                    [&](const auto &term) { return order.at(term.first); });
  return summands;
}

} // namespace sarek
