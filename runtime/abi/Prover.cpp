// Runs a proof for one launch after another.

#include "sarek-abi/Prover.h"
#include "sarek-abi/Facts.h"
#include "sarek-abi/SmallVector.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sarek::abi {

Prover::Prover(const Proof &proof, bool looksAhead)
    : proof(proof), looksAhead(looksAhead), results(proof.steps.size()),
      hasChanged(proof.inputs.size()), chosen(proof.steps.size()) {
  std::iota(chosen.begin(), chosen.end(), 0);
  run(proof.steps, chosen, nullptr, results.data());
  watchClaims();
  failures =
      std::ranges::count(watched, false, &std::pair<uint32_t, bool>::second);
}

void Prover::watchClaims() {
  watched.clear();
  for (uint32_t claim : proof.claims)
    if (std::ranges::binary_search(chosen, claim))
      watched.emplace_back(claim, results[claim].isTrue());
  std::ranges::sort(watched);
  watched.erase(std::ranges::unique(watched).begin(), watched.end());
}

bool Prover::evaluate() {
  run(proof.steps, chosen, inputs.data(), results.data());
  bool differs = false;
  for (auto &[step, held] : watched) {
    if (results[step].isTrue() == held)
      continue;
    held = !held;
    failures += held ? -1 : 1;
    differs = true;
  }
  return differs;
}

/// A loop's rounds are repeated whole if anything that changes needs them. The
/// results are then exactly those of running all steps.
void Prover::chooseSteps() {
  const std::vector<IntervalStep> &steps = proof.steps;
  std::vector<char> varies(steps.size()), isInLoop(steps.size());
  bool needsLoops = false;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto &[rule, operands] = steps[i];
    varies[i] = rule == Rule::Input && hasChanged[operands[0]];
    isInLoop[i] = rule == Rule::Carry;
    for (int64_t source : std::span(operands).first(steps[i].countSources())) {
      varies[i] |= varies[source];
      isInLoop[i] |= isInLoop[source];
    }
  }
  for (size_t i = 0; i < steps.size(); ++i)
    needsLoops |= (varies[i] && isInLoop[i]) || (steps[i].rule == Rule::Carry &&
                                                 varies[steps[i].operands[2]]);
  chosen.clear();
  for (uint32_t i = 0; i < steps.size(); ++i)
    if (varies[i] || (needsLoops && isInLoop[i]))
      chosen.push_back(i);
  watchClaims();
}

/// Widens the inputs to the earlier ones, and past the present ones, unless a
/// claim is lost by that.
void Prover::proveAhead(std::span<const Interval> earlier) {
  constexpr int64_t kMaxReach = 1 << 30, kPause = 64;
  reach += reach < 0 ? 1 : 0;
  if (reach < 0)
    return;
  std::vector<Interval> wider(earlier.begin(), earlier.end());
  for (size_t i = 0; i < wider.size(); ++i) {
    auto &[low, high] = wider[i];
    int64_t value = inputs[i].low;
    if (value < low && __builtin_sub_overflow(value, reach, &low))
      low = value;
    if (value > high && __builtin_add_overflow(value, reach, &high))
      high = value;
  }
  std::vector<Interval> found = results;
  run(proof.steps, chosen, wider.data(), found.data());
  bool isSame = std::ranges::all_of(watched, [&](auto claim) {
    return found[claim.first].isTrue() == claim.second;
  });
  if (isSame)
    inputs = std::move(wider);
  reach = isSame ? std::min(2 * reach + 1, kMaxReach)
                 : (reach == 0 ? -kPause : reach / 8);
}

bool Prover::update(std::span<const int64_t> values) {
  bool isFirst = inputs.size() != values.size();
  inputs.resize(values.size());
  bool differs = isFirst, isNew = false;
  for (size_t i = 0; i < values.size() && !isFirst; ++i) {
    if (inputs[i].low <= values[i] && values[i] <= inputs[i].high)
      continue;
    differs = true;
    isNew |= !std::exchange(hasChanged[i], true);
  }
  if (isNew)
    chooseSteps();
  if (!differs)
    return false;
  SmallVector<Interval, 32> earlier;
  for (size_t i = 0; i < values.size(); ++i)
    earlier.emplace_back(std::exchange(inputs[i], {values[i], values[i]}));
  bool hasOtherClaims = evaluate();
  if (looksAhead && !isFirst && !hasOtherClaims)
    proveAhead({earlier.data(), earlier.size()});
  return hasOtherClaims;
}

bool Prover::update(const Signature &signature,
                    std::span<const int64_t, 3> grid,
                    std::span<const int64_t, 3> block,
                    std::span<const SarekOperand> operands) {
  SmallVector<int64_t, 32> values;
  for (const Slot &input : proof.inputs) {
    if (input.kind > SlotKind::Stride)
      values.emplace_back(
          (input.kind == SlotKind::GridSize ? grid : block)[input.detail]);
    else if (input.kind == SlotKind::Size)
      values.emplace_back(operands[input.parameter].shape[input.detail]);
    else
      values.emplace_back(
          extend(*observe(signature, input, operands).value,
                 input.kind == SlotKind::Scalar ? 8 * input.bytes : 64));
  }
  return update(values);
}

} // namespace sarek::abi
