// Lets a thread read the shared elements that it alone writes from registers.

#include "Support.h"

namespace sarek {
#define GEN_PASS_DEF_KEEPOWNCELLSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most elements of one array that a thread keeps.
static constexpr size_t kMaxCells = 32;

/// Whether `base` depends on the thread's id alone, and no two threads reach
/// one element from it by the offsets.
static bool isOwned(KernelOp kernel, const Sums &sums, unsigned base,
                    ArrayRef<int64_t> offsets) {
  std::array<int32_t, 3> block = *getFixedBlock(kernel);
  SmallVector<ThreadIdOp> ids(kernel.getOps<ThreadIdOp>());
  SmallVector<Sums::Term> terms = sums.getTerms(base);
  Ranges outside(kernel);
  DenseSet<int64_t> reached;
  for (int32_t thread = 0; thread < block[0] * block[1] * block[2]; ++thread) {
    std::array<int32_t, 3> position{thread % block[0],
                                    thread / block[0] % block[1],
                                    thread / block[0] / block[1]};
    Ranges ranges(outside, kernel);
    for (ThreadIdOp id : ids)
      ranges.assume(id, APInt(id.getType().getIntOrFloatBitWidth(),
                              position[static_cast<size_t>(id.getAxis())]));
    uint32_t first = 0;
    for (auto [value, factor] : terms) {
      std::optional<int64_t> single = ranges.getSingle(value);
      if (!single)
        return false;
      first += static_cast<uint32_t>(*single) * static_cast<uint32_t>(factor);
    }
    for (int64_t offset : offsets)
      if (!reached.insert(first + static_cast<uint32_t>(offset)).second)
        return false;
  }
  return true;
}

static void keepCells(KernelOp kernel, SharedOp array, Sums &sums,
                      SmallVectorImpl<Operation *> &dead) {
  Type element = array.getType().getElementType();
  std::optional<unsigned> base;
  llvm::SetVector<int64_t> offsets;
  for (Operation *user : array->getUsers()) {
    std::optional<Place> place = findPlace(user, sums);
    if (!place || getAccessType(user) != element)
      return;
    if (!isa<StoreOp>(user))
      continue;
    if (base.value_or(place->base) != place->base)
      return;
    base = place->base;
    offsets.insert(place->begin);
  }
  auto isOwn = [&](Operation *user) {
    Place place = *findPlace(user, sums);
    return place.base == base && offsets.contains(place.begin);
  };
  SmallVector<Operation *> own(
      llvm::make_filter_range(array->getUsers(), isOwn));
  if (offsets.size() > kMaxCells || llvm::none_of(own, llvm::IsaPred<LoadOp>) ||
      !isOwned(kernel, sums, *base, offsets.getArrayRef()))
    return;

  Emitter b(array);
  DenseMap<int64_t, Value> cells;
  for (int64_t offset : offsets)
    cells[offset] = LocalOp::create(b, MemRefType::get(1, element));
  for (Operation *access : own) {
    Value cell = cells[findPlace(access, sums)->begin];
    b.setInsertionPoint(access);
    if (auto store = dyn_cast<StoreOp>(access)) {
      b.store(store.getValue(), cell, b.i64(0));
      continue;
    }
    access->getResult(0).replaceAllUsesWith(b.load(cell, b.i64(0)));
    dead.push_back(access);
  }
  explain(array)
      << "each thread reads its own elements of this array from registers";
}

namespace {
struct KeepOwnCellsPass : impl::KeepOwnCellsPassBase<KeepOwnCellsPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (!kernel.getBlock())
      return;
    for (SharedOp array : collectOps<SharedOp>(kernel)) {
      Sums sums;
      SmallVector<Operation *> dead;
      keepCells(kernel, array, sums, dead);
      for (Operation *op : dead)
        op->erase();
    }
  }
};
} // namespace

} // namespace sarek
