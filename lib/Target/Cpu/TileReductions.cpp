// Reduces a tile along an axis, in an order that depends only on the tile's
// shape and on the machine's vectors.

#include "TileCode.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace sarek::tiles {

/// Combines the first `count` lanes of `more` into `sums`.
static Value combineLanes(Emitter &b, Combiner combiner, Value sums, Value more,
                          int64_t count) {
  int64_t width = cast<VectorType>(sums.getType()).getNumElements();
  SmallVector<int64_t> lanes;
  for (int64_t lane = 0; lane < width; ++lane)
    lanes.push_back(lane < count ? lane : width + lane);
  return b.createOrFold<vector::ShuffleOp>(b.combine(combiner, sums, more),
                                           sums, lanes);
}

/// Combines the first `count` lanes, which are more than half of them.
static Value reduceLanes(Emitter &b, Combiner combiner, Value sums,
                         int64_t count) {
  int64_t width = cast<VectorType>(sums.getType()).getNumElements();
  for (int64_t half = width / 2; half > 0; count = half, half /= 2) {
    SmallVector<int64_t> swapped;
    for (int64_t lane = 0; lane < width; ++lane)
      swapped.push_back(lane ^ half);
    Value more = vector::ShuffleOp::create(b, sums, sums, swapped);
    sums = combineLanes(b, combiner, sums, more,
                        count == 2 * half ? width : count - half);
  }
  return vector::ExtractOp::create(b, sums, 0);
}

/// Combines the neighbours in memory that start at `at`.
static Value reduceRun(Emitter &b, Combiner combiner, const TileArray &tile,
                       Pair at) {
  int64_t width = tile.width, length = tile.getLength();
  int64_t whole = std::max(length / width * width, width);
  auto load = [&](Value start) {
    at[tile.axis] = start;
    return tile.load(b, at, width);
  };
  Value sums = load(b.i64(0));
  sums = forRange(b, b.i64(width), b.i64(whole), width, sums,
                  [&](Value start, ValueRange before) {
                    return Values{b.combine(combiner, before[0], load(start))};
                  })
             .front();
  if (length > whole)
    sums = combineLanes(b, combiner, sums, load(b.i64(whole)), length - whole);
  return width == 1 ? sums
                    : reduceLanes(b, combiner, sums, std::min(length, width));
}

void emitReduction(Emitter &b, TileReduceOp op, const TileArray &tile,
                   const TileArray &result) {
  Combiner combiner = op.getCombiner();
  unsigned axis = op.getAxis();
  if (axis == tile.axis)
    return result.forEachVector(b, 1, [&](Pair at) {
      result.store(b, reduceRun(b, combiner, tile, at), at);
    });
  // With the rows in the outer loop, no vector waits for the one before it.
  int64_t width = result.width;
  result.forEachVector(
      b, width, [&](Pair at) { result.store(b, tile.load(b, at, width), at); });
  forRange(b, b.i64(1), b.i64(tile.type.getSize(axis)), 1, [&](Value row) {
    result.forEachVector(b, width, [&](Pair at) {
      Value sums = result.load(b, at, width);
      Pair source = at;
      source[axis] = row;
      result.store(b, b.combine(combiner, sums, tile.load(b, source, width)),
                   at);
    });
  });
}

} // namespace sarek::tiles
