// Narrows f64 values before threads choose among them, rather than after.

#include "F64.h"
#include "Invariance.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace sarek {

static bool isLocalArray(Value buffer) {
  return buffer.getDefiningOp<LocalOp>() &&
         getElementTypeOrSelf(buffer).isF64();
}

/// The values and local arrays that `use` is passed on to, unchanged.
static Values getTargets(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned i = use.getOperandNumber();
  auto carriedBy = [](scf::ForOp loop, unsigned position) {
    return Values{loop.getRegionIterArg(position), loop.getResult(position)};
  };
  if (isa<arith::SelectOp, AssumeUniformOp>(op))
    return {op->getResult(0)};
  if (auto load = dyn_cast<LoadOp>(op); load && isLocalArray(load.getBuffer()))
    return {load.getResult()};
  if (auto store = dyn_cast<StoreOp>(op);
      store && isLocalArray(store.getBuffer()))
    return {store.getBuffer()};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return carriedBy(loop, i - loop.getNumControlOperands());
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getBeforeArguments()[i]};
  Operation *parent = op->getParentOp();
  if (isa<scf::ConditionOp>(op))
    return {cast<scf::WhileOp>(parent).getAfterArguments()[i - 1],
            parent->getResult(i - 1)};
  if (!isa<scf::YieldOp>(op))
    return {};
  if (auto loop = dyn_cast<scf::ForOp>(parent))
    return carriedBy(loop, i);
  if (auto loop = dyn_cast<scf::WhileOp>(parent))
    return {loop.getBeforeArguments()[i]};
  return {parent->getResult(i)};
}

namespace {
/// The f64 values that vary, in groups that are passed on to each other.
class Groups {
public:
  Groups(KernelOp kernel, const Invariance &invariance) {
    kernel.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (getElementTypeOrSelf(use.get()).isF64())
          add(use, invariance);
    });
  }

  bool narrowAll() {
    bool changed = false;
    for (const auto *entry : classes) {
      if (!entry->isLeader())
        continue;
      SmallVector<Value> members(classes.members(*entry));
      if (Type type = findNarrowType(members)) {
        narrow(members, type);
        changed = true;
      }
    }
    return changed;
  }

private:
  void add(OpOperand &use, const Invariance &invariance) {
    Values targets = getTargets(use);
    if (targets.empty() || !invariance.varies(targets.front()))
      return;
    passedOn.insert(&use);
    // Each target gets an entry, even if nothing enters the group there.
    for (Value target : targets) {
      classes.unionSets(targets.front(), target);
      entrances.try_emplace(target);
    }
    if (invariance.varies(use.get()))
      classes.unionSets(targets.front(), use.get());
    else
      entrances[targets.front()].push_back(&use);
  }

  /// Null unless nothing computes a member, and all are only truncated alike.
  Type findNarrowType(ArrayRef<Value> members) const {
    Type type;
    for (Value member : members) {
      if (!entrances.contains(member))
        return {};
      for (OpOperand &use : member.getUses()) {
        if (passedOn.contains(&use))
          continue;
        auto truncation = dyn_cast<arith::TruncFOp>(use.getOwner());
        if (!truncation || (type && type != truncation.getType()))
          return {};
        type = truncation.getType();
      }
    }
    return type;
  }

  void narrow(ArrayRef<Value> members, Type type) {
    for (Value member : members) {
      for (OpOperand *use : entrances.at(member)) {
        Emitter b(use->getOwner());
        use->set(arith::TruncFOp::create(b, type, use->get()));
      }
      auto array = dyn_cast<MemRefType>(member.getType());
      member.setType(array ? Type(array.clone(type)) : type);
      for (Operation *user : llvm::to_vector(member.getUsers()))
        if (isa<arith::TruncFOp>(user))
          replaceOp(user, member);
    }
  }

  llvm::EquivalenceClasses<Value> classes;
  DenseSet<OpOperand *> passedOn;
  /// For each value that others are passed on to, those that do not vary.
  DenseMap<Value, SmallVector<OpOperand *, 2>> entrances;
};
} // namespace

bool narrowChoices(KernelOp kernel, const Invariance &invariance) {
  return Groups(kernel, invariance).narrowAll();
}

} // namespace sarek
