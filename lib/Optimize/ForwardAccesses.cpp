// Drops the loads whose value is already known, and the stores that change
// nothing.

#include "Support.h"
#include "llvm/ADT/ScopedHashTable.h"

namespace sarek {
#define GEN_PASS_DEF_FORWARDACCESSESPASS
#include "sarek/Optimize/Passes.h.inc"

/// Bounds the work for each store.
static constexpr size_t kMaxRemembered = 256;
/// Up to this many stores cost less than a branch around them.
static constexpr size_t kMaxUnguardedStores = 4;

namespace {

/// What a thread has seen of the buffers that change, since the last barrier.
class Contents {
public:
  Value lookup(const ElementSpan &span, Type type) const {
    for (const auto &[known, value] : entries)
      if (known == span && value.getType() == type)
        return value;
    return {};
  }

  void remember(const ElementSpan &span, Value value) {
    if (entries.size() == kMaxRemembered)
      entries.erase(entries.begin());
    entries.emplace_back(span, value);
  }

  /// Forgets what a write to `buffer` can change.
  void forget(Value buffer, const std::optional<ElementSpan> &written) {
    llvm::erase_if(entries, [&](const std::pair<ElementSpan, Value> &entry) {
      const ElementSpan &known = entry.first;
      if (written && known.buffer == buffer && known.base == written->base)
        return mayOverlap(known, *written);
      return mayAlias(known.buffer, buffer);
    });
  }

  void clear() { entries.clear(); }

private:
  SmallVector<std::pair<ElementSpan, Value>> entries;
};

class Forwarder {
public:
  Forwarder(KernelOp kernel, IndexAnalysis &indices)
      : kernel(kernel), indices(indices),
        invariant(findInvariantBuffers(kernel)) {}

  void run(const Statistic &loads, const Statistic &stores) {
    visit(*kernel.getBody());
    loads += llvm::count_if(dead, llvm::IsaPred<LoadOp>);
    stores += droppedStores;
    for (Operation *op : dead)
      op->erase();
    if (!dead.empty())
      mergeEqualOps(kernel);
    if (droppedStores != 0)
      explain(kernel) << droppedStores
                      << " stores change nothing, and are dropped";
  }

private:
  using Key = std::tuple<Value, const Polynomial *, int64_t, Type>;

  void visit(Block &block) {
    llvm::ScopedHashTableScope<Key, Value> scope(constants);
    Contents contents;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto load = dyn_cast<LoadOp>(op))
        visitLoad(load, contents);
      else if (auto store = dyn_cast<StoreOp>(op))
        visitStore(store, contents);
      else if (!unguard(dyn_cast<scf::IfOp>(op), contents))
        visitOther(&op, contents);
    }
  }

  void visitLoad(LoadOp load, Contents &contents) {
    std::optional<ElementSpan> span = findSpan(load, indices);
    if (!span)
      return;
    Key key{span->buffer, span->base, span->begin, load.getType()};
    bool isConstant = invariant.contains(span->buffer);
    if (Value known = isConstant ? constants.lookup(key)
                                 : contents.lookup(*span, load.getType())) {
      load.replaceAllUsesWith(known);
      dead.push_back(load);
    } else if (isConstant) {
      constants.insert(key, load);
    } else {
      contents.remember(*span, load);
    }
  }

  void visitStore(StoreOp store, Contents &contents) {
    std::optional<ElementSpan> span = findSpan(store, indices);
    Value value = store.getValue();
    if (span && contents.lookup(*span, value.getType()) == value) {
      dead.push_back(store);
      ++droppedStores;
      return;
    }
    contents.forget(store.getBuffer(), span);
    if (span)
      contents.remember(*span, value);
  }

  void visitOther(Operation *op, Contents &contents) {
    for (Region &region : op->getRegions())
      if (!region.empty())
        visit(region.front());
    op->walk([&](Operation *inner) {
      if (ordersMemory(inner))
        contents.clear();
      else if (isa<StoreOp, AtomicOp>(inner))
        contents.forget(getBuffer(inner), std::nullopt);
    });
  }

  /// A thread that has read an element knows that no other writes it before the
  /// next barrier, so it may store the old value again. That is unseen in
  /// shared memory, but would be a write to an argument. A value that the
  /// thread has only stored does not count: others may be storing the same.
  bool unguard(scf::IfOp branch, Contents &contents) {
    if (!branch || !branch.getElseRegion().empty())
      return false;
    SmallVector<std::pair<StoreOp, Value>> stores;
    for (Operation &op : branch.thenBlock()->without_terminator()) {
      auto store = dyn_cast<StoreOp>(op);
      if (!store || !store.getBuffer().getDefiningOp<SharedOp>())
        return false;
      std::optional<ElementSpan> span = findSpan(store, indices);
      Value old =
          span ? contents.lookup(*span, store.getValue().getType()) : Value();
      auto load = old ? old.getDefiningOp<LoadOp>() : nullptr;
      if (!load || findSpan(load, indices) != span)
        return false;
      stores.emplace_back(store, old);
    }
    if (stores.empty() || stores.size() > kMaxUnguardedStores)
      return false;
    for (auto [store, old] : stores) {
      store->moveBefore(branch);
      Emitter b(store);
      store.getValueMutable().set(
          b.select(branch.getCondition(), store.getValue(), old));
      contents.forget(store.getBuffer(), std::nullopt);
    }
    dead.push_back(branch);
    return true;
  }

  KernelOp kernel;
  IndexAnalysis &indices;
  DenseSet<Value> invariant;
  /// The loads of invariant buffers that dominate the present op.
  llvm::ScopedHashTable<Key, Value> constants;
  SmallVector<Operation *> dead;
  int64_t droppedStores = 0;
};

struct ForwardAccessesPass
    : impl::ForwardAccessesPassBase<ForwardAccessesPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (isTiled(getOperation()))
      return markAllAnalysesPreserved();
    Forwarder(getOperation(), getAnalysis<IndexAnalysis>())
        .run(forwardedLoads, droppedStores);
  }
};

} // namespace
} // namespace sarek
