// Writes the steps of a proof, and knows what each integer op does to
// intervals.

#include "Steps.h"

namespace sarek::proof {

Step Steps::add(Rule rule, Step a, Step b, int64_t c) {
  abi::IntervalStep step{rule, {a, b, c}};
  auto isConstant = [&](Step source) {
    return proof.steps[source].rule == Rule::Constant;
  };
  if (rule == Rule::Choose && isConstant(a) &&
      results[a].low == results[a].high)
    return results[a].isTrue() ? b : c;
  if (a == b && (rule == Rule::Meet || rule == Rule::Hull))
    return a;
  if (size_t count = step.countSources();
      count != 0 &&
      llvm::all_of(ArrayRef(step.operands).take_front(count), isConstant)) {
    abi::Interval result = abi::compute(step, results.data());
    return constant(result.low, result.high);
  }
  auto [entry, isNew] = positions.try_emplace(step, proof.steps.size());
  if (isNew) {
    proof.steps.push_back(step);
    results.push_back({a, b});
  }
  return entry->second;
}

Step Steps::input(const abi::Slot &slot) {
  Step position = llvm::find(proof.inputs, slot) - proof.inputs.begin();
  if (position == std::ssize(proof.inputs))
    proof.inputs.push_back(slot);
  return add(Rule::Input, position);
}

Step Steps::carry(Step initial, unsigned width) {
  Step type = whole(width);
  proof.steps.push_back({Rule::Carry, {initial, type, initial}});
  results.emplace_back();
  return std::ssize(proof.steps) - 1;
}

Step Steps::whole(unsigned width) {
  return width == 1 ? constant(0, 1)
                    : constant(llvm::minIntN(width), llvm::maxIntN(width));
}

/// For a width of less than 64 bits.
Step Steps::asUnsigned(Step value, unsigned width) {
  return add(Rule::Wrap, value,
             constant(0, static_cast<int64_t>(llvm::maxUIntN(width))));
}

Step Steps::compareUnsigned(Step a, Step b, Step isLess, unsigned width) {
  return choose(both(isNatural(a), isNatural(b)), isLess,
                width == 64 ? whole(1)
                            : add(Rule::Less, asUnsigned(a, width),
                                  asUnsigned(b, width)));
}

/// Intervals cannot hold the upper half of the 64-bit numbers. The result of a
/// minimum, a remainder or a shift may still lie in the lower half.
Step Steps::applyUnsigned(Rule rule, Step a, Step b, unsigned width) {
  if (width < 64)
    return add(rule, asUnsigned(a, width), asUnsigned(b, width));
  Step otherwise = whole(64);
  if (rule == Rule::ShiftRight)
    otherwise = choose(add(Rule::Within, b, constant(1, 63)),
                       add(rule, naturals(), add(Rule::Sub, b, constant(1))),
                       otherwise);
  Step isKnown = rule == Rule::Rem
                     ? isNatural(b)
                     : add(rule == Rule::Min ? Rule::Or : Rule::And,
                           isNatural(a), isNatural(b));
  return choose(
      isKnown,
      add(rule, add(Rule::Wrap, a, naturals()), add(Rule::Wrap, b, naturals())),
      otherwise);
}

Step Steps::countFromEnd(Step index, Step size) {
  Step moved = add(Rule::Add, add(Rule::Below, index, constant(0), 1), size);
  return choose(isNatural(moved),
                add(Rule::Hull, add(Rule::Meet, index, naturals()), moved),
                add(Rule::Hull, index, add(Rule::Below, naturals(), size, 1)));
}

std::optional<Step> Steps::apply(Operation *op,
                                 function_ref<Step(Value)> operand) {
  using Found = std::optional<std::pair<Rule, bool>>;
  auto get = [&](unsigned i) { return operand(op->getOperand(i)); };
  unsigned width = getIntegerWidth(op->getResult(0));
  if (isIntegerCast(op)) {
    unsigned from = getIntegerWidth(op->getOperand(0));
    Step source = get(0);
    if (from > width)
      return wrap(source, width);
    if (!isSignedCast(op))
      return asUnsigned(source, from);
    return from == 1 ? add(Rule::Sub, constant(0), source) : source;
  }
  if (width == 1 && !isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return std::nullopt;
  if (isa<math::CtPopOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp>(
          op))
    return constant(0, width);
  if (isa<math::AbsIOp>(op)) {
    Step x = get(0),
         most = constant(-llvm::maxIntN(width), llvm::maxIntN(width));
    Step size = add(Rule::Max, x, add(Rule::Sub, constant(0), x));
    Step isSafe = add(Rule::Within, x, most);
    return choose(isSafe, add(Rule::Meet, size, naturals()), whole(width));
  }
  auto signedly = [](Rule rule) {
    return [=](auto) { return Found({rule, true}); };
  };
  auto unsignedly = [](Rule rule) {
    return [=](auto) { return Found({rule, false}); };
  };
  Found found = TypeSwitch<Operation *, Found>(op)
                    .Case<arith::AddIOp, FromEndOp>(signedly(Rule::Add))
                    .Case<arith::SubIOp>(signedly(Rule::Sub))
                    .Case<arith::MulIOp, arith::ShLIOp>(signedly(Rule::Mul))
                    .Case<arith::DivSIOp>(signedly(Rule::Div))
                    .Case<arith::DivUIOp>(unsignedly(Rule::Div))
                    .Case<arith::RemSIOp>(signedly(Rule::Rem))
                    .Case<arith::RemUIOp>(unsignedly(Rule::Rem))
                    .Case<arith::ShRSIOp>(signedly(Rule::ShiftRight))
                    .Case<arith::ShRUIOp>(unsignedly(Rule::ShiftRight))
                    .Case<arith::AndIOp>(signedly(Rule::And))
                    .Case<arith::OrIOp>(signedly(Rule::Or))
                    .Case<arith::XOrIOp>(signedly(Rule::Xor))
                    .Case<arith::MinSIOp>(signedly(Rule::Min))
                    .Case<arith::MinUIOp>(unsignedly(Rule::Min))
                    .Case<arith::MaxSIOp>(signedly(Rule::Max))
                    .Case<arith::MaxUIOp>(unsignedly(Rule::Max))
                    .Default(Found());
  if (!found)
    return std::nullopt;
  auto [rule, isSigned] = *found;
  Step a = get(0), b = get(1);
  if (isa<FromEndOp>(op))
    return countFromEnd(a, b);
  if (isa<arith::ShLIOp>(op))
    b = add(Rule::Power, b);
  if (!isSigned)
    return wrap(applyUnsigned(rule, a, b, width), width);
  Step result = add(rule, a, b);
  // Only these can leave the type, and intervals wrap at 64 bits by themselves.
  return rule <= Rule::Div && width < 64 ? wrap(result, width) : result;
}

abi::Proof keepNeededSteps(const abi::Proof &proof) {
  auto getSources = [](auto &step) {
    return std::span(step.operands).first(step.countSources());
  };
  llvm::SetVector<Step> needed(llvm::from_range, proof.claims);
  for (size_t i = 0; i < needed.size(); ++i)
    needed.insert_range(getSources(proof.steps[needed[i]]));
  SmallVector<Step, 0> order = needed.takeVector();
  llvm::sort(order);
  auto renumber = [&](Step old) {
    return llvm::lower_bound(order, old) - order.begin();
  };
  abi::Proof kept;
  for (Step old : order) {
    abi::IntervalStep &step = kept.steps.emplace_back(proof.steps[old]);
    for (Step &source : getSources(step))
      source = renumber(source);
    if (step.rule == Rule::Input) {
      kept.inputs.push_back(proof.inputs[step.operands[0]]);
      step.operands[0] = std::ssize(kept.inputs) - 1;
    }
  }
  for (uint32_t claim : proof.claims)
    kept.claims.push_back(renumber(claim));
  return kept;
}

} // namespace sarek::proof
