// What every lowering of tiles needs: a way through control flow, and places
// for tiles that are kept in memory.

#ifndef SAREK_TILES_REWRITER_H
#define SAREK_TILES_REWRITER_H

#include "sarek/Dialect/Tiles.h"

namespace sarek::tiles {

/// The arguments and results to which a branch or loop, or its terminator,
/// passes `operand`. For any other op there are none.
SmallVector<Value, 2> getReceivers(OpOperand &operand);

/// Whether all bits of `number` are known to be zero.
bool isZeroNumber(Value number);
/// Whether `tile` is a map that gives zero for every element.
bool isZero(Value tile);

/// The part of a tile's `length` elements on one axis that lies inside a view.
struct Clipped {
  Clipped(Emitter &b, Value start, Value size, int64_t length);

  /// `origin` means the same as `start`, but is too near the view to overflow.
  /// The other two count from the tile's first element.
  Value origin, begin, end;
};

/// Numbers the ops in order, and gives for each the first and the last number
/// of it and the ops inside it.
DenseMap<Operation *, std::pair<int64_t, int64_t>> findSpans(Operation *root);

/// Turns each `arith.select` between tiles into a branch, erases the unused
/// tiles, and takes what does not change out of the loops that read tiles. A
/// lowering starts with this.
void normalizeTiles(Operation *function);

/// Numbers the buffer of each tile. Tiles that control flow connects get the
/// same one, for which copies are inserted as `sarek.tile_map`. A map or a
/// product takes the buffer of an operand of its own type that it uses last,
/// and any op may take a buffer whose tile is no longer needed.
DenseMap<Value, unsigned> assignBuffers(Operation *function);

/// Visits a function's ops in order, and replaces each tile that control flow
/// carries by any number of *parts*. By default there are none, which suits
/// tiles in buffers.
class TileRewriter {
public:
  explicit TileRewriter(Operation *function)
      : function(function), b(function) {}
  virtual ~TileRewriter() = default;

  /// Afterwards the function has no tiles.
  void run();

protected:
  /// Builds the code of a tile's op, or of a `sarek.undef` of a tile. The op
  /// itself is erased in the end.
  virtual void lower(Operation *op) = 0;

  /// `receiver` is an argument or a result of a branch or loop.
  virtual SmallVector<Type> getPartTypes(Value /*receiver*/) { return {}; }
  virtual Values getParts(Value /*tile*/, Value /*receiver*/) { return {}; }
  virtual void bindParts(Value /*receiver*/, ValueRange /*parts*/) {}

  /// These may build code before and after any op, a branch or loop too.
  virtual void enter(Operation *) {}
  virtual void leave(Operation *) {}

  Operation *function;
  Emitter b;

private:
  void visit(Block &block);
  void passParts(Operation *op);
  void visitControl(Operation *op);

  /// Until the end, control flow keeps its tiles, with their parts beside them.
  SmallVector<Operation *> lowered, carriers;
};

} // namespace sarek::tiles

#endif // SAREK_TILES_REWRITER_H
