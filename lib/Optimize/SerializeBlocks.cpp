// Makes each small block one thread, so that blocks become the SIMD lanes.

#include "Coarsening.h"
#include "Simplify.h"
#include "Steps.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_SERIALIZEBLOCKSPASS
#include "sarek/Optimize/Passes.h.inc"

static constexpr int64_t kMaxThreads = 32, kMaxBytes = 4096;

bool canSerializeBlocks(KernelOp kernel) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  return block && (*block)[2] == 1 &&
         (*block)[0] * (*block)[1] <= kMaxThreads &&
         getSharedBytes(kernel) <= kMaxBytes &&
         !kernel->hasAttr(kUserBlockAttribute) &&
         !containsOp(kernel, dependsOnWarps) &&
         findMisfit(kernel, {.threads = {(*block)[0], (*block)[1]}},
                    Uniformity(kernel), kMaxBytes)
             .empty();
}

/// With one thread in a block, a barrier does nothing, and no array is shared.
static void dissolveBlock(KernelOp kernel) {
  rewriteOps(kernel, [](Emitter &b, Operation *op) -> Replacement {
    if (isa<BarrierOp>(op))
      return Values();
    if (isa<ThreadIdOp>(op))
      return Values{b.i32(0)};
    auto array = dyn_cast<SharedOp>(op);
    if (!array)
      return std::nullopt;
    return Values{
        LocalOp::create(b, MemRefType::get(array.getType().getShape(),
                                           array.getType().getElementType()))};
  });
}

/// Each dispatched block then has a thread for each of `lanes` blocks.
static void lineUpBlocks(KernelOp kernel, int32_t lanes) {
  std::optional<std::array<int32_t, 3>> grid = getSizes(kernel, kGridAttribute);
  Emitter b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  Value count = grid ? b.i32((*grid)[0])
                     : addSlot(kernel, b.getI32Type(), SlotKind::GridSize, 0);
  rewriteValues(kernel, [&](Emitter &at, Operation *op) -> Value {
    if (auto size = dyn_cast<GridDimOp>(op); size && size.getAxis() == Axis::X)
      return count;
    return matchId(op) == Atom::id(Atom::BlockId, 0)
               ? at.id<GlobalIdOp>(Axis::X)
               : Value();
  });
  SmallVector<Operation *> work = listWork(kernel);
  llvm::erase(work, count.getDefiningOp());
  if (!work.empty()) {
    b.setInsertionPointAfter(work.back());
    b.ifThen(b.compare(Predicate::ult, b.id<GlobalIdOp>(Axis::X), count),
             [&] { moveOps(b, work); });
  }
  kernel->setAttr(kMergedAttribute, b.getDenseI32ArrayAttr({lanes, 1, 1}));
  setDispatchedBlock(kernel, {lanes, 1, 1});
  if (grid) {
    (*grid)[0] = llvm::divideCeilSigned((*grid)[0], lanes);
    kernel->setAttr(kGridAttribute, b.getDenseI32ArrayAttr(*grid));
  }
}

namespace {
struct SerializeBlocksPass
    : impl::SerializeBlocksPassBase<SerializeBlocksPass> {
  using SerializeBlocksPassBase::SerializeBlocksPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Plan> plan = getPlan(kernel);
    if (failed(plan) || failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (!plan->serial)
      return markAllAnalysesPreserved();
    if (!canSerializeBlocks(kernel)) {
      explain(kernel) << "'serial' is not followed: the block is too large, or "
                         "its threads cannot be joined";
      return markAllAnalysesPreserved();
    }
    std::array<int32_t, 3> block = *getFixedBlock(kernel);
    Uniformity uniformity(kernel);
    setDispatchedBlock(kernel, {1, 1, 1});
    joinThreads(kernel, {.threads = {block[0], block[1]}}, uniformity,
                /*isSimd=*/true);
    dissolveBlock(kernel);
    cleanUp(kernel);
    Ranges ranges(kernel);
    foldRanges(*kernel.getBody(), ranges, Unrolling::Whole);
    cleanUp(kernel);
    promoteArrays(kernel, kMaxBytes);
    lineUpBlocks(kernel, lanes);
    cleanUp(kernel);
    explain(kernel) << "each block runs as one thread, beside " << lanes - 1
                    << " others";
  }
};
} // namespace

} // namespace sarek
