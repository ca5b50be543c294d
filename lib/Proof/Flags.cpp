// Follows a flag back to the values that it can have come from.

#include "Flags.h"
#include "sarek/Analysis/IntegerOps.h"

namespace sarek::proof {

static constexpr size_t kMaxSources = 64;

/// The values that decide the flag. Those of a choice start with its condition.
static Values getSources(Value flag) {
  if (std::optional<Choice> choice = matchChoice(flag))
    return {choice->condition, choice->whenTrue, choice->whenFalse};
  Operation *op = flag.getDefiningOp();
  if (isa_and_nonnull<arith::AndIOp, arith::OrIOp>(op))
    return op->getOperands();
  return llvm::map_to_vector<4>(getIncoming(flag),
                                std::mem_fn(&OpOperand::get));
}

/// The op that gives `value`, as a result or as an argument of its region.
static Operation *getOwner(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? op : value.getParentBlock()->getParentOp();
}

/// Starts from all of `flags`, and takes out those that may be true without
/// `premise` until none is left to take out. That is induction over the trips.
static bool implies(ArrayRef<Value> flags, Operation *premise) {
  DenseSet<Value> implying(llvm::from_range, flags);
  auto holds = [&](Value flag) { return implying.contains(flag); };
  // A choice of an undefined value may be folded to its other side.
  bool choicesStay = llvm::none_of(
      flags, [](Value flag) { return isa<UndefOp>(getOwner(flag)); });
  auto isKept = [&](Value flag) {
    Operation *owner = getOwner(flag);
    if (owner == premise || getConstant(flag) == 0 || isa<UndefOp>(owner))
      return true;
    // A premise inside a loop may be another one in the next trip.
    Values sources = getSources(flag);
    if (sources.empty() || owner->isAncestor(premise))
      return false;
    if (sources.size() == 3)
      return ((choicesStay && holds(sources[0])) || holds(sources[1])) &&
             holds(sources[2]);
    return isa<arith::AndIOp>(owner) ? llvm::any_of(sources, holds)
                                     : llvm::all_of(sources, holds);
  };
  for (size_t before = 0;
       std::exchange(before, implying.size()) != implying.size();)
    for (Value flag : llvm::reverse(flags))
      if (!isKept(flag))
        implying.erase(flag);
  return implying.contains(flags.front());
}

Values findImpliedComparisons(Value flag) {
  if (getIncoming(flag).empty())
    return {};
  llvm::SmallSetVector<Value, 16> flags;
  flags.insert(flag);
  for (size_t i = 0; i < flags.size() && flags.size() < kMaxSources; ++i)
    flags.insert_range(getSources(flags[i]));
  return llvm::filter_to_vector<4>(flags, [&](Value each) {
    auto compare = each.getDefiningOp<arith::CmpIOp>();
    return compare && implies(flags.getArrayRef(), compare);
  });
}

} // namespace sarek::proof
