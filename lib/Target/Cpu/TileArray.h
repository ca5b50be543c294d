// How a tile lies in a block's scratch memory, and the loops that visit it.

#ifndef SAREK_LIB_TARGET_CPU_TILEARRAY_H
#define SAREK_LIB_TARGET_CPU_TILEARRAY_H

#include "sarek/Dialect/Tiles.h"

namespace sarek::tiles {

/// Whether `op` is a tile's op, or passes a tile on.
inline bool handlesTiles(Operation *op) {
  return llvm::any_of(op->getResults(), isTile) ||
         llvm::any_of(op->getOperands(), isTile);
}

/// A number for the rows, and one for the columns.
using Pair = std::array<Value, 2>;

/// A tile lies row by row, and each row is padded to whole vectors. A tile of
/// one column lies as if it were one row. The padding may hold any value.
struct TileArray {
  /// A vector has at most `lanes` elements, whatever their type.
  TileArray(TileType type, int64_t lanes);

  /// The type in memory, where a bool takes a byte.
  Type getStoredType() const;
  int64_t countElements() const { return type.getSize(1 - axis) * pitch; }
  int64_t getLength() const { return type.getSize(axis); }
  int64_t getStride(unsigned along) const { return along == axis ? 1 : pitch; }
  Value getIndex(Emitter &b, Pair at) const;

  /// Reads `count` neighbours along `axis`. One element is a scalar.
  Value load(Emitter &b, Pair at, int64_t count) const;
  void store(Emitter &b, Value elements, Pair at) const;

  /// Visits the first element of each run of `count` along `axis`. These two
  /// leave out the rows that are not needed.
  void forEachVector(Emitter &b, int64_t count,
                     function_ref<void(Pair)> body) const;
  void fill(Emitter &b, Value element) const;

  TileType type;
  /// The axis along which elements are neighbours.
  unsigned axis;
  /// The elements in a vector, and from the start of one row to the next.
  int64_t width, pitch;
  Value buffer;
  /// How many of the first rows and columns must be computed. It is known only
  /// for the result of the op whose code is being built.
  Pair needed;
};

/// A vector of `count` elements, or the element itself if there is one.
Type getVectorOf(Type element, int64_t count);
Value splat(Emitter &b, Value element, int64_t count);
/// The integers from 0 to `count` - 1.
Value countUp(Emitter &b, Type element, int64_t count);

/// These count in i64. A loop of one trip is only its body.
Values forRange(Emitter &b, Value begin, Value end, int64_t step,
                ValueRange inits, function_ref<Values(Value, ValueRange)> body);
void forRange(Emitter &b, Value begin, Value end, int64_t step,
              function_ref<void(Value)> body);

} // namespace sarek::tiles

#endif // SAREK_LIB_TARGET_CPU_TILEARRAY_H
