// Updates the history of similar launches, and runs the tuning of their plans.

#include "LaunchHistory.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::engine {

TuningSession::TuningSession(Variants &variants, const Variant &favourite,
                             SmallVector<Plan> plans, bool eager)
    : tuner(plans.size(), eager), variants(variants), plans(std::move(plans)),
      candidates(this->plans.size()) {
  candidates.front() = &favourite;
}

void TuningSession::prepare(size_t plan) {
  if (candidates[plan] || tuner.isDropped(plan))
    return;
  const Variant *variant = nullptr;
  if (Error error =
          variants.get(candidates.front()->assumptions, plans[plan], variant)) {
    variants.remark("plan " + plans[plan].str() +
                    " is left out: " + sarekErrorMessage(error));
    sarekErrorFree(error);
  } else if (llvm::none_of(candidates, [&](const Variant *other) {
               return other && other->codeHash == variant->codeHash;
             })) {
    candidates[plan] = variant;
    return;
  }
  tuner.drop(plan);
}

void TuningSession::prepareAll() {
  for (size_t plan = 0; plan < plans.size(); ++plan)
    prepare(plan);
}

void TuningSession::addTrial(size_t plan, double millisecondsPerBlock,
                             double blocks) {
  lastBlocks = blocks;
  tuner.finish(plan, millisecondsPerBlock);
  finishIfSettled();
}

void TuningSession::finishIfSettled() {
  if (isFinished || !tuner.isSettled())
    return;
  isFinished = true;
  const Variant &winner = *candidates[tuner.getBest()];
  variants.addWinner(winner);
  SmallVector<std::string> times;
  for (auto [i, plan] : llvm::enumerate(plans))
    if (tuner.getTime(i) != Tuner::kNoTime)
      times.push_back(llvm::formatv("{0} {1:F3} ms", plan.str(),
                                    tuner.getTime(i) * lastBlocks));
  if (!times.empty())
    variants.remark("tuning chose plan " + winner.planText + "; it timed " +
                    llvm::join(times, ", "));
}

void LaunchHistory::generalizeFor(const Assumptions &observed,
                                  Assumptions::Roles roles) {
  if (common.holdFor(observed))
    return;
  common.weaken(observed);
  stableLaunches = 0;
  if (!session)
    return;
  session->isFinished = true;
  session.reset();
  // Values that change one after another must not cost a compile each, so the
  // second deoptimization keeps only the layout and the shape.
  if (++deoptimizations < 2)
    return;
  Assumptions layout = common.getLayout(roles);
  for (auto [fact, least, role] : llvm::zip(common.facts, layout.facts, roles))
    if (!common.grid || (role != SlotRole::Size && role != SlotRole::Stride))
      fact = least;
}

void LaunchHistory::addSample(double millisecondsPerBlock) {
  if (millisecondsPerBlock == Tuner::kNoTime)
    return;
  ++samples;
  shortest = std::min(shortest, millisecondsPerBlock);
}

} // namespace sarek::engine
