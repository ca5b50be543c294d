// Questions about tiles, and ways to build their ops.

#ifndef SAREK_DIALECT_TILES_H
#define SAREK_DIALECT_TILES_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// The most elements in a tile.
constexpr int64_t kMaxTileElements = 1 << 18;

/// On a flat kernel that has tiles, also after they have been lowered.
constexpr StringLiteral kTiledAttribute = "sarek.tiled";

/// On such a kernel: how its threads share the tiles' elements.
constexpr StringLiteral kTileGridAttribute = "sarek.tile_grid";

/// The passes that join, reorder or promote threads' accesses leave such a
/// kernel alone: the lowering of its tiles has chosen those already.
inline bool isTiled(Operation *kernel) {
  return kernel->hasAttr(kTiledAttribute);
}

inline bool isTile(Value value) { return isa<TileType>(value.getType()); }
inline bool isTileOp(Operation *op) { return op->hasTrait<trait::Tiled>(); }
inline TileType getTileType(Value tile) {
  return cast<TileType>(tile.getType());
}

/// The type in which products of this element type are summed, or null if it
/// has no products.
Type getSumType(Type element);

/// The operands of a tile's op, and the values from outside that its region
/// uses.
SmallVector<OpOperand *> getTileInputs(Operation *op);

/// Builds a `sarek.tile_map`. `compute` gets an element of each input.
Value mapTiles(Emitter &b, TileType result, ValueRange inputs,
               function_ref<Value(ValueRange)> compute);

/// What a `sarek.tile_read` or `sarek.tile_write` accesses. Each pair has the
/// number for the rows first.
struct TileWindow {
  static TileWindow of(ValueRange all);
  static TileWindow of(Operation *access) { return of(access->getOperands()); }

  /// The same elements, with rows and columns swapped.
  TileWindow transposed() const;
  /// The leading operands of such an op.
  Values getOperands() const;
  void assignTo(Operation *access) const;

  Value buffer, offset;
  std::array<Value, 2> sizes, strides, origin;
  Value valid;
};

Value readTile(Emitter &b, TileType type, const TileWindow &window, Value fill);
void writeTile(Emitter &b, Value tile, const TileWindow &window);

} // namespace sarek

#endif // SAREK_DIALECT_TILES_H
