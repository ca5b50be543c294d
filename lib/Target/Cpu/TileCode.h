// The vector code of each op of tiles, which runs once for a block.

#ifndef SAREK_LIB_TARGET_CPU_TILECODE_H
#define SAREK_LIB_TARGET_CPU_TILECODE_H

#include "Gang.h"
#include "TileArray.h"
#include "mlir/IR/Dominance.h"

namespace sarek::tiles {

using ArrayFinder = function_ref<TileArray(Value tile)>;

// TileEdges.cpp

/// The elements of a tile that lie inside a view.
struct Rectangle {
  Rectangle(Emitter &b, const TileWindow &window, TileType type);

  /// These count from the tile's first element.
  Pair begin, end;
  /// The index that the tile's first element has, or would have, in the buffer.
  Value first;
};

/// How many of the first rows, or columns, of an op's result can affect what
/// the kernel writes. The emitter is before that op.
Value countNeeded(Emitter &b, Value tile, unsigned axis,
                  DominanceInfo &dominance);
/// How many of the first terms of each sum can affect it.
Value countNeededTerms(TileMatmulOp product);

// TileCopies.cpp

void emitRead(Emitter &b, TileReadOp op, const TileArray &result);
void emitWrite(Emitter &b, TileWriteOp op, const TileArray &tile);
void emitTranspose(Emitter &b, const TileArray &tile, const TileArray &result);

// TileMaps.cpp

/// Whether the ops of `block` may run on vectors, whatever their lanes hold.
bool canVectorize(Block &block);
/// Joins the maps that can run as one loop. A tile of one repeated number is
/// made anew for each of its other users.
void fuseMaps(Operation *function);
/// A map computes the elements of an iota itself, without reading its array.
void emitMap(Emitter &b, TileMapOp op, ArrayFinder getArray);
void emitIota(Emitter &b, TileIotaOp op, const TileArray &result);

// TileReductions.cpp

void emitReduction(Emitter &b, TileReduceOp op, const TileArray &tile,
                   const TileArray &result);

// TileProducts.cpp

/// Converts factors of fewer than 32 bits to f32. A product of integers then
/// does not verify until it has been lowered.
void widenFactors(TileMatmulOp product);
/// Whether the code of `product` does not read its total, as that is zero.
bool startsAtZero(TileMatmulOp product);
void emitProduct(Emitter &b, TileMatmulOp op, ArrayFinder getArray, Value terms,
                 const VectorIsa &isa, bool hasFma);

// TilePrefetch.cpp

/// Fetches what the block reads and writes between a product and the next one.
class Prefetcher {
public:
  /// The product makes `steps` steps, counted from zero, and with whole tiles
  /// it makes `mostSteps`.
  Prefetcher(Emitter &b, TileMatmulOp product, Value steps, int64_t mostSteps);
  void emitStep(Emitter &b, Value step) const;

private:
  /// Adds those after `op` in its block. Returns whether no product follows.
  bool addLaterAccesses(Emitter &b, Operation *op, Value isDue);
  void addSource(Emitter &b, const TileWindow &window, TileType type);

  /// The cache lines of a window are numbered run by run, where a run is a row
  /// or a column whose elements are neighbours.
  struct Source {
    Value buffer, first;
    /// These are fixed-point numbers.
    Value linesPerPrefetch, runsPerLine;
    /// The elements from the end of a run's lines to the start of the next run.
    Value gap;
    int64_t prefetchesPerStep;
  };
  SmallVector<Source, 2> sources;
  Value steps;
  int64_t mostSteps;
};

} // namespace sarek::tiles

#endif // SAREK_LIB_TARGET_CPU_TILECODE_H
