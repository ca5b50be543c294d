// Chooses the plans that are worth timing on a CPU.

#include "Digits.h"
#include "Loads.h"
#include "Steps.h"

namespace sarek {

/// Results are taken to leave the cache anyway from this size on.
static constexpr int64_t kStreamingBytes = 16 << 20;
/// So many blocks keep the cores of most machines evenly busy.
static constexpr int64_t kEnoughBlocks = 64;

/// Plans for threads that may form any blocks. They are none if the user's own
/// blocks are as good.
static SmallVector<Plan> listRegroupings(KernelOp kernel, int32_t lanes) {
  std::optional<Arrangement> arrangement = arrangeGrid(kernel, lanes);
  if (!arrangement || lanes < 2)
    return {};
  int64_t width = arrangement->lanes.extent, rows = arrangement->rows.extent;
  int64_t threads = width * rows;
  for (const Digit &digit : arrangement->others)
    threads *= digit.extent;
  auto fit = [&](int64_t most) { return fitPower(width, lanes, most); };
  OwningOpRef<KernelOp> copy = kernel.clone();
  regroupGrid(*copy, {lanes, 1}, lanes);
  alignCounters(*copy);
  stageRows(*copy, /*isSimd=*/true);
  Loads loads(*copy);
  // A vector for each sum that a gang carries leaves registers for the rest.
  int32_t sums = floorToPower((lanes > 8 ? 16 : 8) / loads.carried, 1, 16);

  SmallVector<Plan> plans;
  auto joinRows = [&](int32_t vectors) {
    int32_t size = fit(int64_t{vectors} * lanes);
    Plan plan{.regroup = {size, 1}, .vectors = size / lanes};
    int32_t joined = floorToPower(sums / plan.vectors, 1, rows);
    if (rows >= int64_t{joined} * joined &&
        threads / size / joined / joined >= kEnoughBlocks)
      plan.regroup[1] = plan.neighbours[1] = joined;
    else
      plan.blocks[1] = joined;
    plans.push_back(plan);
  };
  bool isLong = loads.isLong();
  if (isLong && rows > 1 && 16 * loads.sharedByRows >= loads.all) {
    for (int32_t vectors : {2, 4})
      joinRows(vectors);
    // Packed tiles are transposed once, and do not meet in the cache's sets.
    Plan tiled = plans.front();
    tiled.blocks[1] *= std::exchange(tiled.neighbours[1], 1);
    tiled.regroup[1] = floorToPower(rows / tiled.blocks[1], 1, 8);
    tiled.tile = floorToPower(std::lround(loads.sharedByRows / 2), 1,
                              int64_t{lanes} * tiled.regroup[1]);
    copy = kernel.clone();
    regroupGrid(*copy, tiled.regroup, lanes);
    if (tiled.tile >= lanes && tiled.regroup[1] >= 4 &&
        tileLoops(*copy, tiled.tile, INT32_MAX, /*isSimd=*/true) &&
        4 * Loads(*copy).all < loads.all)
      plans.insert(plans.begin() + (loads.walked > 0 ? 0 : 1), tiled);
    return plans;
  }
  if (isLong && jamLoops(*copy, 2)) {
    for (int32_t vectors : {2, 1}) {
      int32_t size = fit(int64_t{vectors} * lanes);
      plans.push_back({.regroup = {size, 1},
                       .jam = floorToPower(sums * lanes / size, 2, 8),
                       .vectors = size / lanes});
    }
    return plans;
  }
  // Joined, such rows are the fields of records, or a tile to transpose.
  if (!isLong && arrangement->crossesLanes)
    return {{.regroup = {fit(4 * lanes), 1},
             .blocks = {1, floorToPower(2 * rows - 1, 2, lanes)},
             .vectors = 1}};
  Ranges ranges(kernel);
  auto [block, grid] = ranges.getSizes();
  if (isLong && grid[0] * grid[1] * grid[2] < kEnoughBlocks) {
    // Threads that walk down columns read the longest runs in wide gangs.
    if (!loads.gathers && width >= int64_t{sums} * lanes) {
      int32_t size =
          fit(floorToPower(threads / 16, lanes, int64_t{sums} * lanes));
      plans.push_back({.regroup = {size, 1}, .vectors = size / lanes});
    }
    plans.push_back(
        {.regroup = {fit(floorToPower(threads / kEnoughBlocks, lanes, 256)), 1},
         .vectors = loads.walked > 0 ? 1 : 0});
  } else if (arrangement->isNew || (block[0] < lanes && width > block[0])) {
    // A narrow grid needs some rows in a block, to be worth a call.
    int32_t size = fit(4 * lanes);
    plans.push_back(
        {.regroup = {size,
                     fitPower(rows, 1,
                              std::min<int64_t>(threads / size / kEnoughBlocks,
                                                kMaxBlockThreads / size))}});
  }
  return plans;
}

/// The bytes that may bypass the cache, or nothing if no store may.
static std::optional<double> countStreamed(KernelOp kernel) {
  Ranges ranges(kernel);
  IndexAnalysis indices(ranges);
  std::optional<double> streamed;
  forEachUsualOp(kernel, ranges, [&](Operation *op, double weight) {
    auto store = dyn_cast<StoreOp>(op);
    if (!store || !fillsLines(store, indices))
      return;
    // Under a branch, some lines are written in part, which is slow.
    if (store->getParentOfType<scf::IfOp>())
      weight = 0;
    streamed = streamed.value_or(0) +
               weight * static_cast<double>(getElementBytes(store.getBuffer()));
  });
  for (auto sizes : {ranges.getSizes().block, ranges.getSizes().grid})
    for (int64_t size : sizes)
      if (streamed)
        *streamed *= static_cast<double>(std::max<int64_t>(size, 1));
  return streamed;
}

/// Whether the threads gather from shared memory.
static bool gathersInBlock(KernelOp kernel) {
  Uniformity uniformity(kernel);
  return containsOp(kernel, [&](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    return load && load.getBuffer().getDefiningOp<SharedOp>() &&
           std::abs(uniformity.get(load.getIndex()).stride.value_or(0)) > 1;
  });
}

/// Whether a block loads short rows that start within those of the block
/// before. It then uses whole cache lines only together with its neighbours.
static bool hasOverlappingTiles(KernelOp kernel, int32_t lanes) {
  constexpr int64_t kMinBlocks = 32;
  Ranges ranges(kernel);
  IndexAnalysis indices(ranges, IndexAnalysis::Rough);
  auto [block, grid] = ranges.getSizes();
  return containsOp<SharedOp>(kernel) && block[0] <= lanes && block[1] > 1 &&
         grid[0] >= kMinBlocks && containsOp(kernel, [&](Operation *op) {
           auto load = dyn_cast<LoadOp>(op);
           if (!load || !isa<BlockArgument>(load.getBuffer()))
             return false;
           int64_t step =
               indices.getLowWord(load.getIndex())
                   .getCoefficient(Atom::id(Atom::BlockId, 0, block[0]))
                   .getConstant()
                   .value_or(0);
           return step > 0 && step < block[0];
         });
}

SmallVector<Plan> rankCpuPlans(KernelOp kernel, int32_t lanes) {
  if (!kernel.getBlock())
    return {Plan()};
  SmallVector<Plan> plans = listRegroupings(kernel, lanes);
  bool regroups = !plans.empty();
  if (!regroups && canSerializeBlocks(kernel) && gathersInBlock(kernel))
    plans.push_back({.serial = true});
  if (hasOverlappingTiles(kernel, lanes))
    plans.append({{.blocks = {8, 1}}, {.blocks = {4, 1}}});
  plans.emplace_back();

  Plan first = plans.front();
  OwningOpRef<KernelOp> shaped = kernel.clone();
  if (!regroups || !regroupGrid(*shaped, first.regroup, lanes))
    foldBlockIntoRows(*shaped, lanes);
  if (int64_t elements = countGatherable(*shaped, INT32_MAX)) {
    auto [block, grid] = Ranges(*shaped).getSizes();
    int64_t blocks = grid[0] * grid[1] * grid[2];
    first.gather = floorToPower(blocks / kEnoughBlocks, 2, 1024);
    bool pays = first.gather * block[0] * block[1] * block[2] >= elements / 4;
    plans.insert(pays ? plans.begin() : plans.end(), first);
    first = plans.front();
  }
  std::optional<double> streamed = countStreamed(*shaped);
  for (Plan &plan : plans)
    plan.stream = streamed >= kStreamingBytes;
  first = plans.front();
  auto vary = [&](auto Plan::*part, auto value) {
    Plan plan = first;
    plan.*part = value;
    if (plans.size() < kMaxPlans && !llvm::is_contained(plans, plan))
      plans.push_back(plan);
  };
  if (streamed)
    vary(&Plan::stream, !first.stream);
  if (first.vectors != 0 || first.serial)
    return plans;
  vary(&Plan::vectors, 1);
  if (containsOp(kernel, isLoop))
    vary(&Plan::vectors, 4);
  // Whether SIMD pays is in doubt only where threads gather.
  if (Loads(*shaped).gathers)
    vary(&Plan::scalar, true);
  return plans;
}

} // namespace sarek
