// Which thread holds which element of a tile.

#ifndef SAREK_TILES_LAYOUT_H
#define SAREK_TILES_LAYOUT_H

#include "sarek/Dialect/Tiles.h"

namespace sarek::tiles {

/// On a product that the tensor cores do.
constexpr StringLiteral kTensorCoresAttribute = "tensor_cores";

/// Deals out one axis of a tile. *Units*, such as warps, take a `granule` of
/// indices in turn, and within a granule a unit's lanes take a `run` in turn.
/// With 2 units of 2 lanes, runs of 1 and granules of 4:
///
///   index      0 1 2 3 4 5 6 7 8 9
///   unit       0 0 0 0 1 1 1 1 0 0
///   lane       0 1 0 1 0 1 0 1 0 1
///   register   0 0 1 1 0 0 1 1 2 2
///
/// Registers past the extent are padding. If the extent is 1, every thread
/// holds the one element, so that broadcasting moves nothing.
struct AxisLayout {
  int64_t countRegisters() const {
    return llvm::divideCeil(extent, units * granule) * granule / lanes;
  }
  int64_t getPaddedExtent() const { return countRegisters() * lanes * units; }
  /// How far a register's index lies past that of the thread's first one.
  int64_t getOffset(int64_t number) const {
    int64_t each = granule / lanes;
    return number / each * units * granule + number % each / run * lanes * run +
           number % run;
  }
  /// The largest index of any thread's first register.
  int64_t getLastFirst() const {
    return (units - 1) * granule + (lanes - 1) * run;
  }

  int64_t extent = 1;
  /// A step is the difference between the ids of neighbours along the axis.
  int64_t units = 1, unitStep = 1, lanes = 1, laneStep = 1;
  int64_t run = 1, granule = 1;
};

using TileLayout = std::array<AxisLayout, 2>;

/// Arranges a block's threads in rows and columns, once for the whole kernel.
/// Tiles of the same size on an axis then agree along it, so that no element
/// moves between threads in a `sarek.tile_map`.
struct ThreadGrid {
  /// The grid that --sarek-choose-tile-grid has recorded.
  static FailureOr<ThreadGrid> of(KernelOp kernel);
  void record(KernelOp kernel) const;

  TileLayout getLayout(TileType type) const;
  int64_t getWarpSize() const { return lanes[0] * lanes[1]; }
  int64_t countThreads() const { return getWarpSize() * warps[0] * warps[1]; }

  std::array<int64_t, 2> warps{1, 1}, lanes{1, 1};
  /// If it is not zero, each warp holds whole squares of this side, as the
  /// tensor cores want them.
  int64_t fragment = 0;
  /// Whether the tiles are few and small enough to be held in registers.
  bool fitsRegisters = false;
};

/// The layout in which `threads` read rows of memory best: neighbours take
/// neighbouring runs, of up to `longestRun` elements.
TileLayout getCopyLayout(int64_t rows, int64_t columns, int64_t threads,
                         int64_t longestRun);

} // namespace sarek::tiles

#endif // SAREK_TILES_LAYOUT_H
