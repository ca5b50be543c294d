// Gets the variants of a tuning, and judges their times.

#include "TuningSession.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::engine {

TuningSession::TuningSession(Variants &variants, const Variant &favourite,
                             SmallVector<Plan> plans, bool eager)
    : tuner(plans.size(), eager), variants(variants), favourite(favourite),
      plans(std::move(plans)), candidates(this->plans.size()) {
  candidates.front() = &favourite;
}

void TuningSession::orderChallengers(Urgency urgency) {
  if (!orders.empty())
    return;
  SmallVector<OrderRef> made(1);
  for (const Plan &plan : llvm::drop_begin(plans))
    made.push_back(variants.order(favourite.assumptions, plan, urgency));
  orders = std::move(made);
}

void TuningSession::collect() {
  for (auto [plan, held] : llvm::enumerate(orders)) {
    if (!held || !held->isDelivered)
      continue;
    OrderRef order = std::move(held);
    auto hasSameCode = [&](const Variant *other) {
      return other && other->codeHash == order->variant->codeHash;
    };
    if (order->error)
      variants.remark("plan " + plans[plan].str() +
                      " is left out: " + sarekErrorMessage(order->error));
    if (order->error || hasSameCode(&favourite) ||
        llvm::any_of(candidates, hasSameCode))
      tuner.drop(plan);
    else
      candidates[plan] = order->variant;
  }
  finishIfSettled();
}

void TuningSession::addProbe(const Sample &sample) {
  isProbing = false;
  if (!std::exchange(hasBeenProbed, true) && variants.compilesAtLaunch)
    return;
  Probation::Verdict verdict = predecessor.probation.judge(sample);
  if (verdict == Probation::Verdict::Open)
    return;
  if (verdict == Probation::Verdict::Failed) {
    double expected = predecessor.probation.getExpected(sample.blocks);
    variants.remark(llvm::formatv("plan {0} is given up; it took {1:F3} ms, "
                                  "where launches took {2:F3} ms",
                                  favourite.planText, sample.milliseconds,
                                  expected));
    candidates.front() = predecessor.variant;
    plans.front() = predecessor.variant->plan;
  }
  predecessor = {};
  finishIfSettled();
}

void TuningSession::addTrial(size_t plan, const Sample &sample) {
  if (sample.isDisturbed)
    return tuner.discard(plan);
  lastBlocks = sample.blocks;
  tuner.finish(plan, sample.getPerBlock(), kNoiseMilliseconds / sample.blocks);
  finishIfSettled();
}

void TuningSession::finishIfSettled() {
  if (isFinished || isOnProbation() || !tuner.isSettled())
    return;
  isFinished = true;
  const Variant &winner = *candidates[tuner.getBest()];
  variants.addWinner({favourite.assumptions, winner.plan});
  SmallVector<std::string> times;
  for (auto [i, plan] : llvm::enumerate(plans))
    if (tuner.getTime(i) != Tuner::kNoTime)
      times.push_back(llvm::formatv("{0} {1:F3} ms", plan.str(),
                                    tuner.getTime(i) * lastBlocks));
  if (!times.empty())
    variants.remark("tuning chose plan " + winner.planText + "; it timed " +
                    llvm::join(times, ", "));
}

void TuningSession::abandon() {
  isFinished = true;
  orders.clear();
}

} // namespace sarek::engine
