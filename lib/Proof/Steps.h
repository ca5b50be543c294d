// Writes the steps of a proof, and knows what each integer op does to
// intervals.

#ifndef SAREK_LIB_PROOF_STEPS_H
#define SAREK_LIB_PROOF_STEPS_H

#include "sarek-abi/Signature.h"
#include "sarek/Analysis/IntegerOps.h"

#include <map>

namespace sarek::proof {

using abi::Rule;
/// The position of a step, which stands for its result.
using Step = int64_t;

/// Equal steps are written once, and those on constants are done at once.
class Steps {
public:
  Step add(Rule rule, Step a, Step b = 0, int64_t c = 0);
  Step constant(int64_t low, int64_t high) {
    return add(Rule::Constant, low, high);
  }
  Step constant(int64_t value) { return constant(value, value); }
  Step input(const abi::Slot &slot);
  /// The caller says later what it becomes, with `setNext`.
  Step carry(Step initial, unsigned width);
  void setNext(Step carried, Step next) {
    proof.steps[carried].operands[2] = next;
  }

  /// All values of a type. An i1 is 0 or 1, and any other integer is signed.
  Step whole(unsigned width);
  Step wrap(Step value, unsigned width) {
    return add(Rule::Wrap, value, whole(width));
  }
  Step naturals() { return constant(0, abi::Interval().high); }

  Step isNatural(Step value) { return add(Rule::Within, value, naturals()); }
  Step isZero(Step value) { return add(Rule::Within, value, constant(0)); }
  Step both(Step a, Step b) { return add(Rule::And, a, b); }
  Step negate(Step truth) { return add(Rule::Xor, truth, constant(1)); }
  Step choose(Step truth, Step a, Step b) {
    return add(Rule::Choose, truth, a, b);
  }

  /// The result of `op`, if it is a cast or arithmetic that has a rule.
  std::optional<Step> apply(Operation *op, function_ref<Step(Value)> operand);
  /// The truth of `a < b` for unsigned numbers, given that for signed ones.
  Step compareUnsigned(Step a, Step b, Step isLess, unsigned width);

  abi::Proof proof;

private:
  Step asUnsigned(Step value, unsigned width);
  Step applyUnsigned(Rule rule, Step a, Step b, unsigned width);
  Step countFromEnd(Step index, Step size);

  std::map<abi::IntervalStep, Step> positions;
  /// Only those of constants are used.
  std::vector<abi::Interval> results;
};

/// Leaves out the steps and the inputs that no claim needs.
abi::Proof keepNeededSteps(const abi::Proof &proof);

} // namespace sarek::proof

#endif // SAREK_LIB_PROOF_STEPS_H
