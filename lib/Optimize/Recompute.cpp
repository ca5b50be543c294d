// Computes a value again, in another place or from other inputs.

#include "sarek/Optimize/Recompute.h"
#include "Support.h"

namespace sarek {

static constexpr size_t kMaxInputs = 128;

bool canRecompute(Value value, ValueTest isGiven,
                  function_ref<bool(Operation *)> mayRepeat) {
  llvm::SmallSetVector<Value, 16> inputs;
  inputs.insert(value);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (isGiven(inputs[i]))
      continue;
    Operation *op = inputs[i].getDefiningOp();
    if (!op || !mayRepeat(op) || inputs.size() > kMaxInputs)
      return false;
    inputs.insert_range(op->getOperands());
  }
  return true;
}

Value recompute(Emitter &b, Value value, IRMapping &mapping,
                ValueTest isGiven) {
  if (!mapping.contains(value) && !isGiven(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      recompute(b, operand, mapping, isGiven);
    b.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookupOrDefault(value);
}

bool holdsWithoutGuards(Value value, Ranges &ranges) {
  return llvm::all_of(collectSources(value), [&](Value source) {
    auto wide = source.getDefiningOp<WidenOp>();
    return !wide || ranges.get(wide.getValue()).isAllNonNegative();
  });
}

bool isDefinedOutside(Value value, Operation *op) {
  return value.getDefiningOp() != op &&
         !op->isAncestor(value.getParentRegion()->getParentOp());
}

void mapThread(Emitter &b, KernelOp kernel, Axis axis, Value position,
               IRMapping &mapping) {
  auto number = static_cast<size_t>(axis);
  Value global = b.add(
      b.mul(b.id<BlockIdOp>(axis), (*getFixedBlock(kernel))[number]), position);
  kernel.walk([&](Operation *op) {
    std::optional<Atom> id = matchId(op);
    if (id && id->axis == number && id->kind != Atom::BlockId)
      mapping.map(op->getResult(0),
                  id->kind == Atom::ThreadId ? position : global);
  });
}

} // namespace sarek
