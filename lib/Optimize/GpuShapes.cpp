// The ways of reshaping a kernel that may pay on a GPU.

#include "GpuShapes.h"
#include "Digits.h"
#include "GpuCosts.h"
#include "Loads.h"
#include "Steps.h"
#include "sarek/Analysis/Trips.h"

namespace sarek {

/// The blocks that keep a multiprocessor busy, and the threads in each.
static constexpr int64_t kBusyBlocks = 8, kBusyThreads = 128;

OwningOpRef<KernelOp> reshapeCopy(KernelOp kernel, const Plan &shape,
                                  int64_t sharedLimit) {
  OwningOpRef<KernelOp> copy = kernel.clone();
  if (shape.regroup[0] != 0)
    regroupGrid(*copy, shape.regroup, kWarpSize);
  flattenBranches(*copy);
  alignCounters(*copy);
  stageRows(*copy, /*isSimd=*/false);
  if (shape.jam > 1)
    jamLoops(*copy, shape.jam);
  if (shape.tile > 1)
    tileLoops(*copy, shape.tile, sharedLimit, /*isSimd=*/false);
  if (shape.gather > 1)
    gatherAtomics(*copy, shape.gather, sharedLimit, /*isSimd=*/false);
  return copy;
}

static bool hasLongLoop(KernelOp kernel) {
  Ranges ranges(kernel);
  return containsOp(kernel, [&](Operation *op) {
    return isa<scf::ForOp>(op) && !containsLoop(op->getRegion(0)) &&
           !containsOp(op, synchronizes) && countTrips(op, ranges) >= 64;
  });
}

SmallVector<Plan> listGpuShapes(KernelOp kernel, int32_t multiprocessors,
                                int64_t sharedLimit) {
  if (multiprocessors <= 0)
    multiprocessors = kUsualMultiprocessors;
  auto [block, grid] = Ranges(kernel).getSizes();
  double blocks = 1;
  for (int64_t size : grid)
    blocks *= static_cast<double>(size);
  if (int64_t elements = countGatherable(kernel, sharedLimit)) {
    int32_t gather = floorToPower(
        std::lround(std::min(blocks / (kBusyBlocks * multiprocessors), 1e6)), 1,
        1024);
    if (gather > 1 && gather * block[0] * block[1] * block[2] >= elements)
      return {{.gather = gather}};
  }

  std::optional<Arrangement> arrangement = arrangeGrid(kernel, kWarpSize);
  double threads = blocks * static_cast<double>(block[0] * block[1] * block[2]);
  auto isBelow = [&](int64_t perMultiprocessor) {
    return threads < static_cast<double>(multiprocessors * perMultiprocessor);
  };
  // Fewer threads need more trips in flight each.
  if (!arrangement)
    return threads > 0 && isBelow(kBusyBlocks * kBusyThreads) &&
                   hasLongLoop(kernel)
               ? SmallVector<Plan>{{.unroll = 64}}
               : SmallVector<Plan>();
  int64_t width = arrangement->lanes.extent, rows = arrangement->rows.extent;
  bool isSparse = isBelow(2 * kBusyThreads);
  Plan own;
  if (arrangement->isNew || isSparse) {
    int32_t size = fitPower(width, kWarpSize, isSparse ? kWarpSize : 256);
    own.regroup = {size, isSparse ? 1 : fitPower(rows, 1, kBusyThreads / size)};
  }
  OwningOpRef<KernelOp> copy = reshapeCopy(kernel, own, sharedLimit);
  Loads loads(*copy);
  SmallVector<Plan> shapes;
  if (!loads.isLong()) {
    if (arrangement->isNew)
      shapes.push_back(own);
    return shapes;
  }
  auto tiles = [&](const Plan &shape) {
    return containsOp<SharedOp>(*reshapeCopy(kernel, shape, sharedLimit));
  };
  if (Plan square{.regroup = {kWarpSize, 8}, .tile = kWarpSize};
      rows >= 16 && loads.sharedByRows > 0 && tiles(square))
    shapes.push_back(square);
  else if (Plan walk{.regroup = own.regroup, .tile = 64};
           loads.walked > 0 && tiles(walk))
    shapes.push_back(walk);
  if (jamLoops(*copy, 2))
    shapes.push_back({.regroup = own.regroup, .jam = 8});
  own.unroll = isSparse ? 64 : 1;
  if (own != Plan())
    shapes.push_back(own);
  return shapes;
}

} // namespace sarek
