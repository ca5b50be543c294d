// Rewrites multi-way branches as chains of `scf.if`.

#include "Control.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

namespace {
struct Arm {
  Block *block;
  /// The selector's value for this arm. The last arm takes all others.
  int64_t label;
  Values arguments;
};
} // namespace

static Values buildChain(Emitter &b, Value selector, ArrayRef<Arm> arms) {
  auto buildFirst = [&] {
    return inlineBlock(b, *arms.front().block, arms.front().arguments);
  };
  if (arms.size() == 1)
    return buildFirst();
  return b.ifElse(b.compare(Predicate::eq, selector, arms.front().label),
                  buildFirst,
                  [&] { return buildChain(b, selector, arms.drop_front()); });
}

static Values lowerMatch(Emitter &b, MatchOp match) {
  VariantType type = match.getVariant().getType();
  SmallVector<Type> types;
  SmallVector<size_t> payloadOfCase;
  for (Type payload : type.getMembers()) {
    payloadOfCase.push_back(types.size());
    if (!isa<NoneType>(payload))
      types.push_back(toSignless(payload));
  }
  auto parts = UnwrapOp::create(b, b.getI32Type(), types, match.getVariant());
  SmallVector<Arm> arms;
  for (auto [i, region] : llvm::enumerate(match.getArms())) {
    Arm &arm = arms.emplace_back(Arm{&region.front(), 0, {}});
    if (i < match.getLabels().size())
      arm.label = *findMember(type, cast<StringAttr>(match.getLabels()[i]));
    if (region.getNumArguments() != 0)
      arm.arguments = {parts.getPayloads()[payloadOfCase[arm.label]]};
  }
  return buildChain(b, parts.getTag(), arms);
}

static Values lowerSwitch(Emitter &b, scf::IndexSwitchOp op) {
  SmallVector<Arm> arms;
  for (auto [label, region] : llvm::zip(op.getCases(), op.getCaseRegions()))
    arms.push_back({&region.front(), label, {}});
  arms.push_back({&op.getDefaultBlock(), 0, {}});
  return buildChain(b, op.getArg(), arms);
}

void lowerBranches(Block &block) {
  block.walk([](Operation *op) {
    Emitter b(op);
    if (auto match = dyn_cast<MatchOp>(op))
      replaceOp(op, lowerMatch(b, match));
    else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
      replaceOp(op, lowerSwitch(b, choice));
    else if (isa<scf::ExecuteRegionOp>(op))
      replaceOp(op, inlineBlock(b, op->getRegion(0).front()));
  });
}

} // namespace sarek
