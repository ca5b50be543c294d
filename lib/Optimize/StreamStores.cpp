// Finds the stores that may bypass a CPU's cache.

#include "Support.h"

namespace sarek {
#define GEN_PASS_DEF_STREAMSTORESPASS
#include "sarek/Optimize/Passes.h.inc"

bool fillsLines(StoreOp store, IndexAnalysis &indices) {
  auto kernel = store->getParentOfType<KernelOp>();
  Value buffer = store.getBuffer();
  int64_t bytes = getElementBytes(buffer);
  if (!kernel.getBlock() || !isa<BlockArgument>(buffer) || bytes < 4 ||
      getAlignment(buffer) % kLineBytes != 0 ||
      (*kernel.getBlock())[0] * bytes % kLineBytes != 0)
    return false;
  for (Value other : kernel.getArguments())
    if (isa<MemRefType>(other.getType()) && mayAlias(other, buffer) &&
        getBufferUse(other).read)
      return false;

  Atom x = Atom::id(Atom::ThreadId, 0);
  Polynomial rowStart = indices.getLowWord(store.getIndex()) - Polynomial(x);
  return !llvm::is_contained(rowStart.getVariables(), x) &&
         (rowStart * Polynomial(bytes)).countLowZeros() >=
             llvm::Log2_64(kLineBytes);
}

namespace {
struct StreamStoresPass : impl::StreamStoresPassBase<StreamStoresPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Plan> plan = getPlan(kernel);
    if (failed(plan) || failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (!plan->stream)
      return markAllAnalysesPreserved();
    auto &indices = getAnalysis<IndexAnalysis>();
    kernel.walk([&](StoreOp store) {
      if (fillsLines(store, indices)) {
        store->setAttr(kStreamingAttribute, UnitAttr::get(&getContext()));
        explain(store) << "this store bypasses the cache";
      } else if (isa<BlockArgument>(store.getBuffer())) {
        explain(store) << "this store goes through the cache: its buffer is "
                          "read, or a row of threads may not fill whole lines";
      }
    });
  }
};
} // namespace

} // namespace sarek
