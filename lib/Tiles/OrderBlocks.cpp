// Starts the blocks of a product in bands, and proposes plans for tiles.

#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Optimize/Passes.h"
#include "sarek/Tiles/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_ORDERBLOCKSPASS
#include "sarek/Tiles/Passes.h.inc"

/// The 132 blocks that an H100 runs at once then cover nearly a square.
static constexpr int32_t kUsualBand = 16;

/// Whether blocks share one factor along x, and another along y.
static bool sharesAlongBothAxes(KernelOp kernel) {
  std::optional<std::array<int32_t, 3>> grid = getSizes(kernel, kGridAttribute);
  if (!containsOp<TileMatmulOp>(kernel) ||
      (grid && ((*grid)[0] == 1 || (*grid)[1] == 1)))
    return false;
  Uniformity uniformity(kernel);
  auto hasLoadAlong = [&](Ids axis) {
    return containsOp(kernel, [&](Operation *op) {
      return isa<TileReadOp>(op) &&
             op->getParentOfType<LoopLikeOpInterface>() &&
             (uniformity.getIds(op) & (kBlockX | kBlockY)) == axis;
    });
  };
  return hasLoadAlong(kBlockX) && hasLoadAlong(kBlockY);
}

static void orderBlocks(KernelOp kernel, int64_t band) {
  expandGlobalIds(kernel);
  SmallVector<BlockIdOp> ids = collectOps<BlockIdOp>(kernel);
  std::optional<std::array<int32_t, 3>> grid = getSizes(kernel, kGridAttribute);
  Emitter b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  auto getSize = [&](Axis axis) {
    return grid ? b.i64((*grid)[static_cast<size_t>(axis)])
                : b.widen(b.id<GridDimOp>(axis));
  };
  Value y = b.widen(b.id<BlockIdOp>(Axis::Y));
  Value top = b.bitAnd(y, b.i64(-band));
  Value height =
      b.combine(Combiner::Min, b.sub(getSize(Axis::Y), top), b.i64(band));
  Value place = b.add(b.mul(b.sub(y, top), getSize(Axis::X)),
                      b.widen(b.id<BlockIdOp>(Axis::X)));
  Value column = arith::DivUIOp::create(b, place, height);
  Value row = b.add(top, b.sub(place, b.mul(column, height)));
  Values moved;
  // The limit never applies, but gives the analyses the id's range.
  for (auto [id, axis] :
       {std::pair(column, Axis::X), std::pair(row, Axis::Y)}) {
    Value narrow = b.resize(id, b.getI32Type(), /*isSigned=*/false);
    moved.push_back(
        grid ? b.combine(Combiner::UMin, narrow,
                         b.i32((*grid)[static_cast<size_t>(axis)] - 1))
             : narrow);
  }
  for (BlockIdOp id : ids)
    if (id.getAxis() != Axis::Z)
      replaceOp(id, moved[static_cast<size_t>(id.getAxis())]);
}

SmallVector<Plan> rankTilePlans(KernelOp kernel, bool hasStages) {
  SmallVector<Plan> plans{Plan()};
  if (hasStages && containsOp(kernel, [](Operation *op) {
        return isa<TileMatmulOp>(op) && op->getParentOfType<scf::ForOp>();
      }))
    for (int32_t stages : {2, 3, 6})
      plans.push_back({.stages = stages});
  if (sharesAlongBothAxes(kernel))
    for (int32_t band : {kUsualBand / 2, 1})
      plans.push_back({.band = band});
  return plans;
}

namespace {
struct OrderBlocksPass : impl::OrderBlocksPassBase<OrderBlocksPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (!isTiled(kernel))
      return markAllAnalysesPreserved();
    FailureOr<Plan> plan = getPlan(kernel);
    if (failed(plan) || failed(requireCoreForm(kernel)))
      return signalPassFailure();
    int32_t band = plan->band != 0 ? plan->band : kUsualBand;
    if (band == 1 || !sharesAlongBothAxes(kernel))
      return markAllAnalysesPreserved();
    orderBlocks(kernel, band);
    explain(kernel) << "blocks start in bands of " << band << " rows";
  }
};
} // namespace

} // namespace sarek
