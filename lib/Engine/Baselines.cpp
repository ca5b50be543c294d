// Gives each layout the variant that runs its launches until they are
// specialized.

#include "Dispatcher.h"

namespace sarek::engine {

/// Past the first limit, new layouts share code that assumes only the block and
/// what they prove. Past the second, they share code that assumes nothing.
static constexpr size_t kMaxLayoutsOfBlock = 6, kMaxBaselines = 24;

/// A baseline has the plain plan. Merging blocks takes longer to compile, and
/// would leave most of a GPU idle on the small grids that are never
/// specialized.
static Plan getBaselinePlan(const Variants &variants) {
  return variants.isInterpreter
             ? Plan()
             : variants.instance.module.forcedPlan.value_or(Plan());
}

const Variant *Dispatcher::findStandIn(Intent intent) const {
  return usesBackground && intent != Intent::Prepare
             ? variants.findStandIn(layout->assumed)
             : nullptr;
}

Error Dispatcher::makeBaseline(const Variant *standIn) {
  // Layouts with other sizes of shared arrays can never share code, so they do
  // not count towards the limits.
  const Assumptions general = layout->assumed.getGeneral(roles);
  size_t baselines = 0, baselinesOfBlock = 0;
  for (const Layout &other : layouts) {
    if (!other.baseline ||
        other.assumed.getGeneral(roles).facts != general.facts)
      continue;
    ++baselines;
    baselinesOfBlock += other.assumed.block == general.block;
  }
  Plan plan = getBaselinePlan(variants);
  bool isPastLimit = baselines >= kMaxBaselines && !variants.isInterpreter;
  if (isPastLimit && standIn) {
    layout->baseline = standIn;
    return nullptr;
  }
  if (isPastLimit) {
    if (Error error = variants.check(general))
      return error;
    // Some kernels cannot be compiled without their block.
    Error error =
        variants.get({.facts = general.facts}, plan, layout->baseline);
    sarekErrorFree(error);
    if (!error)
      return nullptr;
  }

  Assumptions wanted =
      baselinesOfBlock < kMaxLayoutsOfBlock ? layout->assumed : general;
  if (!isPastLimit)
    wanted.proved = layout->assumed.proved;
  if (standIn) {
    layout->order = variants.order(wanted, plan, Urgency::Soon);
    layout->baseline = standIn;
  } else if (Error error = variants.get(wanted, plan, layout->baseline)) {
    return error;
  }

  // Where there are two layouts there may be more, and one variant can stand in
  // for them all. That would not spare the wait for a driver's own compile.
  if (baselinesOfBlock == 1 && !isPastLimit && usesBackground &&
      !variants.compilesAtLaunch)
    standIns.push_back(variants.order(general, plan, Urgency::Later));
  return nullptr;
}

Error Dispatcher::chooseBaseline(Choice &choice) {
  Request &request = choice.request;
  if (!layout->baseline) {
    const Variant *standIn = findStandIn(request.intent);
    request.declined = !standIn && request.intent == Intent::TryLaunch;
    if (Error error = request.declined ? nullptr : makeBaseline(standIn))
      return error;
  }
  if (layout->order && request.intent == Intent::Prepare)
    variants.await(*layout->order);
  if (layout->order && layout->order->isDelivered) {
    OrderRef order = std::move(layout->order);
    if (order->error)
      variants.remark(Twine("a new layout keeps more general code: ") +
                      sarekErrorMessage(order->error));
    else
      layout->baseline = order->variant;
  }
  choice.variant = layout->baseline;
  return nullptr;
}

} // namespace sarek::engine
