// Orders a long run of independent sums so that they fit in the registers.

#include "GroupChains.h"
#include "BlockFunction.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

/// The arithmetic that each stored value must have, on average.
static constexpr size_t kMinChain = 4;

/// Adds to `run`, which is in reverse, the earlier loads that only it needs. A
/// saved value is stored at the end of a block, so they pass no such store.
static void takeInSavedValues(SmallVector<Operation *> &run) {
  DenseSet<Operation *> inside(llvm::from_range, run);
  for (Operation *op = run.back()->getPrevNode(); op; op = op->getPrevNode()) {
    auto array =
        getBuffer(op) ? getBuffer(op).getDefiningOp<SharedOp>() : nullptr;
    if (!array || !array->hasAttr(kSavedAttribute))
      continue;
    if (!isa<LoadOp>(op))
      return;
    if (llvm::all_of(op->getUsers(),
                     [&](Operation *user) { return inside.contains(user); }))
      run.push_back(op);
  }
}

void groupChains(Block &block, size_t size) {
  // The stores at the end, and the loads and arithmetic before them.
  SmallVector<Operation *> run;
  SmallVector<StoreOp> stores;
  size_t arithmetic = 0;
  bool hasLoaded = false;
  for (Operation &op : llvm::reverse(block)) {
    if (auto store = dyn_cast<StoreOp>(op); store && !hasLoaded)
      stores.push_back(store);
    else if (isa<LoadOp>(op))
      hasLoaded = true;
    else if (op.getNumRegions() != 0 || !isMemoryEffectFree(&op) ||
             synchronizes(&op))
      break;
    arithmetic += op.getNumOperands() > 1 && op.getNumResults() == 1 &&
                  isa<FloatType>(op.getResult(0).getType());
    run.push_back(&op);
  }
  if (stores.size() <= 2 * size || arithmetic < kMinChain * stores.size())
    return;
  std::ranges::reverse(stores);
  takeInSavedValues(run);

  // Each op goes with the first group that needs it. A load must also come
  // before any store that may change its element.
  DenseMap<Operation *, size_t> groups;
  DenseMap<Value, size_t> firstStores;
  size_t count = llvm::divideCeil(stores.size(), size);
  for (auto [position, store] : llvm::enumerate(stores)) {
    groups[store] = position / size;
    firstStores.try_emplace(store.getBuffer(), position / size);
  }
  for (Operation *op : run) {
    size_t &group = groups.try_emplace(op, count - 1).first->second;
    for (Operation *user : op->getUsers())
      group = std::min(group, groups.lookup(user));
    if (auto load = dyn_cast<LoadOp>(op))
      for (auto [buffer, first] : firstStores)
        if (mayAlias(buffer, load.getBuffer()))
          group = std::min(group, first);
  }
  for (size_t group = 0; group < count; ++group)
    for (Operation *op : llvm::reverse(run))
      if (groups.lookup(op) == group)
        op->moveBefore(&block, block.end());
}

} // namespace sarek
