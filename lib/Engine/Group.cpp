// Keeps the books of a group of launches, and of the contest of its plans.

#include "Group.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::engine {

Contest::Contest(Variants &variants, const Variant &favourite,
                 SmallVector<Plan> plans, bool eager)
    : tuner(plans.size(), eager), variants(variants), plans(std::move(plans)),
      entrants(this->plans.size()), prepared(this->plans.size()) {
  entrants.front() = &favourite;
  prepared.front() = true;
}

void Contest::prepare(size_t plan) {
  if (std::exchange(prepared[plan], true))
    return;
  const Variant *variant = nullptr;
  if (Error error =
          variants.get(entrants.front()->assumptions, plans[plan], variant)) {
    variants.instance.module.remark(
        llvm::formatv("{0} on {1}: plan {2} is left out: {3}",
                      variants.instance.signature.name, variants.info.id,
                      plans[plan].str(), sarekErrorMessage(error)));
    sarekErrorFree(error);
  } else if (llvm::none_of(entrants, [&](const Variant *other) {
               return other && other->codeHash == variant->codeHash;
             })) {
    entrants[plan] = variant;
    return;
  }
  tuner.drop(plan);
}

void Contest::prepareAll() {
  for (size_t plan = 0; plan < plans.size(); ++plan)
    prepare(plan);
}

void Contest::finish(size_t plan, double millisecondsPerBlock, double blocks) {
  lastBlocks = blocks;
  tuner.finish(plan, millisecondsPerBlock);
  conclude();
}

void Contest::conclude() {
  if (concluded || !tuner.isSettled())
    return;
  concluded = true;
  const Variant &winner = *entrants[tuner.getBest()];
  variants.addWinner(winner);
  SmallVector<std::string> times;
  for (auto [i, plan] : llvm::enumerate(plans))
    if (tuner.getTime(i) != Tuner::kNever)
      times.push_back(llvm::formatv("{0} {1:F3} ms", plan.str(),
                                    tuner.getTime(i) * lastBlocks));
  if (!times.empty())
    variants.instance.module.remark(
        llvm::formatv("{0} on {1}: tuning chose plan {2}; it timed {3}",
                      variants.instance.signature.name, variants.info.id,
                      winner.planText, llvm::join(times, ", ")));
}

void Group::admit(const Assumptions &observed, Assumptions::Roles roles) {
  if (common.holdFor(observed))
    return;
  common.weaken(observed);
  streak = 0;
  if (!contest)
    return;
  contest->concluded = true;
  contest.reset();
  // Values that change one after another must not cost a compile each.
  if (++setbacks < 2)
    return;
  Assumptions layout = common.getLayout(roles);
  for (auto [fact, least, role] : llvm::zip(common.facts, layout.facts, roles))
    if (!common.grid || (role != SlotRole::Size && role != SlotRole::Stride))
      fact = least;
}

void Group::addSample(double millisecondsPerBlock) {
  if (millisecondsPerBlock == Tuner::kNever)
    return;
  ++samples;
  shortest = std::min(shortest, millisecondsPerBlock);
}

} // namespace sarek::engine
