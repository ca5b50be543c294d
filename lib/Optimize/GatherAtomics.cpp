// Gathers the integer atomics of many blocks in shared memory.

#include "Steps.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_GATHERATOMICSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most bytes that the copies take, so that they leave room for other
/// blocks on a GPU, and stay in a CPU's cache.
static constexpr int64_t kMaxBytes = 32 << 10;

namespace {
struct Target {
  Value buffer;
  AtomicKind kind;
  int64_t elements;
};
} // namespace

/// The value that an atomic of `kind` changes nothing by.
static std::optional<APInt> getIdentity(AtomicKind kind, unsigned width) {
  switch (kind) {
  case AtomicKind::Add:
  case AtomicKind::Or:
  case AtomicKind::Xor:
  case AtomicKind::UMax:
    return APInt::getZero(width);
  case AtomicKind::And:
  case AtomicKind::UMin:
    return APInt::getAllOnes(width);
  case AtomicKind::Min:
    return APInt::getSignedMaxValue(width);
  case AtomicKind::Max:
    return APInt::getSignedMinValue(width);
  default:
    return std::nullopt;
  }
}

/// Finds the small arrays that the kernel only updates, in one way. No thread
/// can tell when those updates happen.
static SmallVector<Target> findTargets(KernelOp kernel, int64_t sharedLimit) {
  SmallVector<Target> targets;
  if (!kernel.getBlock() || !getSizes(kernel, kGridAttribute) ||
      kernel->hasAttr(kMergedAttribute) || containsOp<NativeOp>(kernel))
    return targets;
  int64_t room = std::min(kMaxBytes, sharedLimit - getSharedBytes(kernel));
  for (BlockArgument buffer : kernel.getArguments()) {
    if (!isa<MemRefType>(buffer.getType()) || buffer.use_empty() ||
        !isa<IntegerType>(getElementTypeOrSelf(buffer)) ||
        getElementBytes(buffer) < 4 ||
        !kernel.getArgAttr(buffer.getArgNumber(), SarekDialect::kNoAlias))
      continue;
    auto first = dyn_cast<AtomicOp>(*buffer.user_begin());
    int64_t elements = countElements(buffer).value_or(0);
    int64_t bytes =
        llvm::alignTo(elements * getElementBytes(buffer), kArrayAlignment);
    if (!first || !getIdentity(first.getKind(), 32) || elements == 0 ||
        bytes > room || !llvm::all_of(buffer.getUsers(), [&](Operation *user) {
          auto atomic = dyn_cast<AtomicOp>(user);
          return atomic && atomic.getKind() == first.getKind() &&
                 atomic->use_empty();
        }))
      continue;
    room -= bytes;
    targets.push_back({buffer, first.getKind(), elements});
  }
  return targets;
}

int64_t countGatherable(KernelOp kernel, int64_t sharedLimit) {
  int64_t elements = 0;
  for (const Target &target : findTargets(kernel, sharedLimit))
    elements += target.elements;
  return elements;
}

/// The threads of a block share out the elements.
static void forEachElement(Emitter &b, std::array<int32_t, 3> block,
                           int64_t count, function_ref<void(Value)> body) {
  int64_t threads = int64_t{block[0]} * block[1] * block[2];
  Value thread = b.i32(0);
  for (Axis axis : {Axis::Z, Axis::Y, Axis::X})
    thread = b.add(b.id<ThreadIdOp>(axis),
                   b.mul(thread, block[static_cast<size_t>(axis)]));
  b.forLoop(b.i32(0), b.i32(llvm::divideCeilSigned(count, threads)), b.i32(1),
            {}, [&](Value trip, ValueRange) {
              Value element = b.add(thread, b.mul(trip, threads));
              b.ifThen(b.compare(Predicate::slt, element, count),
                       [&] { body(b.widen(element)); });
              return Values();
            });
}

/// Makes each dispatched block run `work` for `blocks` of the grid in turn.
static void loopOverBlocks(Emitter &b, KernelOp kernel,
                           ArrayRef<Operation *> work, int64_t blocks,
                           bool needsBarrier) {
  std::array<int32_t, 3> grid = *getSizes(kernel, kGridAttribute);
  int64_t total = int64_t{grid[0]} * grid[1] * grid[2];
  SmallVector<BlockIdOp> ids = collectOps<BlockIdOp>(kernel);
  Value first = b.mul(b.id<BlockIdOp>(Axis::X), blocks);
  std::array<Value, 3> position;
  b.forLoop(b.i32(0), b.i32(blocks), b.i32(1), {}, [&](Value trip, ValueRange) {
    Value number = b.add(first, trip), rest = number;
    for (auto [id, size] : llvm::zip(position, grid)) {
      id = arith::RemUIOp::create(b, rest, b.i32(size));
      rest = arith::DivUIOp::create(b, rest, b.i32(size));
    }
    b.ifThen(b.compare(Predicate::slt, number, total),
             [&] { moveOps(b, work); });
    if (needsBarrier)
      BarrierOp::create(b);
    return Values();
  });
  for (BlockIdOp id : ids)
    replaceOp(id, position[static_cast<size_t>(id.getAxis())]);
  setDispatchedGrid(
      kernel,
      {static_cast<int32_t>(llvm::divideCeilSigned(total, blocks)), 1, 1});
}

bool gatherAtomics(KernelOp kernel, int64_t blocks, int64_t sharedLimit,
                   bool isSimd) {
  // The kernel's own sizes of the grid become constants.
  cleanUp(kernel);
  SmallVector<Target> targets = findTargets(kernel, sharedLimit);
  // Not every GPU has 64-bit atomics in shared memory.
  llvm::erase_if(targets, [&](const Target &target) {
    return !isSimd && getElementBytes(target.buffer) > 4;
  });
  double total = 1;
  for (int32_t size :
       getSizes(kernel, kGridAttribute).value_or(std::array{1, 1, 1}))
    total *= size;
  if (targets.empty() || total > INT32_MAX / 2)
    return false;
  // A CPU finishes one block before the next only if a barrier says so.
  bool needsBarrier = isSimd || containsOp<SharedOp>(kernel);
  std::array<int32_t, 3> block = *getFixedBlock(kernel);
  expandGlobalIds(kernel);
  SmallVector<Operation *> work = listWork(kernel);
  Emitter b(work.front());
  b.setLoc(kernel.getLoc());
  Values copies;
  for (const Target &target : targets)
    copies.push_back(createSharedArray(b, getElementTypeOrSelf(target.buffer),
                                       target.elements));
  auto emitIdentity = [&](const Target &target) {
    Type type = getElementTypeOrSelf(target.buffer);
    return b.constant(type,
                      *getIdentity(target.kind, type.getIntOrFloatBitWidth()));
  };
  for (auto [target, copy] : llvm::zip(targets, copies)) {
    explain(*target.buffer.user_begin())
        << "the atomics of " << blocks << " blocks are gathered in one array";
    target.buffer.replaceAllUsesWith(copy);
    forEachElement(b, block, target.elements, [&](Value index) {
      b.store(emitIdentity(target), copy, index);
    });
  }
  BarrierOp::create(b);
  b.setInsertionPointAfter(work.back());
  loopOverBlocks(b, kernel, work, blocks, needsBarrier);
  BarrierOp::create(b);
  for (auto [target, copy] : llvm::zip(targets, copies))
    forEachElement(b, block, target.elements, [&](Value index) {
      Value value = b.load(copy, index);
      b.ifThen(b.compare(Predicate::ne, value, emitIdentity(target)), [&] {
        AtomicOp::create(b, value.getType(), target.kind, target.buffer, index,
                         value);
      });
    });
  cleanUp(kernel);
  return true;
}

namespace {
struct GatherAtomicsPass : impl::GatherAtomicsPassBase<GatherAtomicsPass> {
  using GatherAtomicsPassBase::GatherAtomicsPassBase;

  void runOnOperation() override {
    FailureOr<Plan> plan = getPlan(getOperation());
    if (failed(plan) || failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (plan->gather == 1)
      return markAllAnalysesPreserved();
    if (!gatherAtomics(getOperation(), plan->gather, sharedLimit, simd))
      explain(getOperation()) << "'gather' is not followed: no small array has "
                                 "only integer atomics of one kind";
  }
};
} // namespace

} // namespace sarek
