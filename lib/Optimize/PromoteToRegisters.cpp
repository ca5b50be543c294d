// Lets a thread read the shared elements that it alone writes from registers.

#include "Support.h"

namespace sarek {
#define GEN_PASS_DEF_PROMOTETOREGISTERSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most elements of one array that a thread keeps.
static constexpr size_t kMaxElements = 32;

/// Whether `base` depends on the thread's id alone, and no two threads reach
/// one element from it by the offsets.
static bool isOwned(KernelOp kernel, Ranges &outside, const Polynomial &base,
                    ArrayRef<int64_t> offsets) {
  std::array<int32_t, 3> block = *getFixedBlock(kernel);
  DenseSet<int64_t> reached;
  for (int32_t thread = 0; thread < block[0] * block[1] * block[2]; ++thread) {
    Ranges ranges(outside, kernel);
    ranges.assumeThread({thread % block[0], thread / block[0] % block[1],
                         thread / block[0] / block[1]});
    llvm::ConstantRange first = ranges.get(base);
    if (!first.isSingleElement())
      return false;
    for (int64_t offset : offsets)
      if (!reached.insert((first.getLower() + offset).trunc(32).getSExtValue())
               .second)
        return false;
  }
  return true;
}

static void promote(KernelOp kernel, SharedOp array) {
  Ranges ranges(kernel);
  IndexAnalysis indices(ranges);
  Type element = array.getType().getElementType();
  const Polynomial *base = nullptr;
  llvm::SetVector<int64_t> offsets;
  for (Operation *user : array->getUsers()) {
    std::optional<ElementSpan> span = findSpan(user, indices);
    if (!span || getAccessedType(user) != element)
      return;
    if (!isa<StoreOp>(user))
      continue;
    if (base && base != span->base)
      return;
    base = span->base;
    offsets.insert(span->begin);
  }
  auto isOwn = [&](Operation *user) {
    ElementSpan span = *findSpan(user, indices);
    return span.base == base && offsets.contains(span.begin);
  };
  SmallVector<Operation *> own(
      llvm::make_filter_range(array->getUsers(), isOwn));
  if (offsets.size() > kMaxElements ||
      llvm::none_of(own, llvm::IsaPred<LoadOp>) ||
      !isOwned(kernel, ranges, *base, offsets.getArrayRef()))
    return;

  Emitter b(array);
  SmallVector<Operation *> dead;
  DenseMap<int64_t, Value> copies;
  for (int64_t offset : offsets)
    copies[offset] = LocalOp::create(b, MemRefType::get(1, element));
  for (Operation *access : own) {
    Value copy = copies[findSpan(access, indices)->begin];
    b.setInsertionPoint(access);
    if (auto store = dyn_cast<StoreOp>(access)) {
      b.store(store.getValue(), copy, b.i64(0));
      continue;
    }
    access->getResult(0).replaceAllUsesWith(b.load(copy, b.i64(0)));
    dead.push_back(access);
  }
  for (Operation *op : dead)
    op->erase();
  explain(array)
      << "each thread reads its own elements of this array from registers";
}

namespace {
struct PromoteToRegistersPass
    : impl::PromoteToRegistersPassBase<PromoteToRegistersPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (isTiled(kernel))
      return markAllAnalysesPreserved();
    if (!kernel.getBlock())
      return;
    for (SharedOp array : collectOps<SharedOp>(kernel))
      promote(kernel, array);
  }
};
} // namespace

} // namespace sarek
