// Which thread holds which element of a tile.

#include "sarek/Tiles/Layout.h"

#include <numeric>

namespace sarek::tiles {

FailureOr<ThreadGrid> ThreadGrid::of(KernelOp kernel) {
  auto numbers = kernel->getAttrOfType<DenseI64ArrayAttr>(kTileGridAttribute);
  if (numbers && numbers.size() == 6) {
    ThreadGrid grid{{numbers[0], numbers[1]},
                    {numbers[2], numbers[3]},
                    numbers[4],
                    numbers[5] != 0};
    if (grid.countThreads() == countBlockThreads(kernel))
      return grid;
  }
  return kernel.emitError("fix the block's size, and run "
                          "--sarek-choose-tile-grid before this pass");
}

void ThreadGrid::record(KernelOp kernel) const {
  kernel->setAttr(kTileGridAttribute, Builder(kernel).getDenseI64ArrayAttr(
                                          {warps[0], warps[1], lanes[0],
                                           lanes[1], fragment, fitsRegisters}));
}

TileLayout ThreadGrid::getLayout(TileType type) const {
  // Warps that multiply as a group are neighbours, and lie below each other.
  unsigned quick = fragment != 0 ? 0 : 1;
  TileLayout layout;
  for (unsigned axis : {0, 1}) {
    AxisLayout &own = layout[axis];
    own = {.extent = type.getSize(axis),
           .units = warps[axis],
           .unitStep = getWarpSize() * (axis == quick ? 1 : warps[quick]),
           .lanes = lanes[axis],
           .laneStep = axis == 0 ? lanes[1] : 1,
           .granule = lanes[axis]};
    if (fragment == 0) {
      // Longer runs make wider accesses, and are free if they add no padding.
      int64_t registers = own.countRegisters();
      own.run = std::gcd(registers, 4);
      own.granule *= own.run;
    } else if (own.extent > 1 && axis == 0) {
      own.granule = fragment;
    } else if (own.extent > 1) {
      own.run = 2;
      own.granule =
          llvm::alignTo(llvm::divideCeil(own.extent, own.units), fragment);
    }
  }
  return layout;
}

TileLayout getCopyLayout(int64_t rows, int64_t columns, int64_t threads,
                         int64_t longestRun) {
  // Short runs keep all threads busy in a small tile.
  int64_t run = std::gcd(columns, longestRun);
  while (run > 1 && rows * columns < run * threads)
    run /= 2;
  TileLayout best;
  int64_t fewest = std::numeric_limits<int64_t>::max();
  for (int64_t across = threads; across > 0; --across) {
    if (threads % across != 0)
      continue;
    TileLayout layout{
        {{.extent = rows, .units = threads / across, .unitStep = across},
         {.extent = columns, .units = across, .run = run, .granule = run}}};
    int64_t registers = layout[0].countRegisters() * layout[1].countRegisters();
    if (registers < fewest)
      std::tie(best, fewest) = std::tuple(layout, registers);
  }
  return best;
}

} // namespace sarek::tiles
