// Updates the history of similar launches.

#include "LaunchHistory.h"

namespace sarek::engine {

void LaunchHistory::generalizeFor(const Assumptions &observed,
                                  Assumptions::Roles roles) {
  if (common.holdFor(observed))
    return;
  common.weaken(observed);
  stableLaunches = 0;
  if (!isSpecialized())
    return;
  if (session)
    session->abandon();
  session.reset();
  order.reset();
  blocksRun = earlier = lost = 0;
  // Values that change one after another must not cost a compile each. So the
  // second deoptimization keeps only the layout, the sizes and the strides, and
  // the third keeps those only if they are the history's shape.
  if (++deoptimizations < 2)
    return;
  bool keepsSizes = common.grid || deoptimizations == 2;
  Assumptions layout = common.getLayout(roles);
  for (auto [fact, least, role] : llvm::zip(common.facts, layout.facts, roles))
    if (!keepsSizes || (role != SlotRole::Size && role != SlotRole::Stride))
      fact = least;
}

void LaunchHistory::addSample(const Sample &sample) {
  if (sample.milliseconds == Tuner::kNoTime)
    return;
  ++samples;
  shortest = std::min(shortest, sample.getPerBlock());
  if (!session)
    predecessor.probation.addFormer(sample);
}

void LaunchHistory::restartTiming() {
  earlier = getElapsed();
  blocksRun = 0;
}

} // namespace sarek::engine
