// Copies tiles between views and scratch memory, and transposes them.
//
// No access has a mask. Where a range is not a whole number of vectors, the
// last vector overlaps the one before it.

#include "TileCode.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::tiles {

/// Swaps ever smaller squares across the diagonal.
static void transposeSquare(Emitter &b, MutableArrayRef<Value> rows) {
  int64_t size = std::ssize(rows);
  for (int64_t half = size / 2; half > 0; half /= 2) {
    SmallVector<int64_t> upper, lower;
    for (int64_t lane = 0; lane < size; ++lane) {
      upper.push_back(lane & half ? size + lane - half : lane);
      lower.push_back(upper.back() + half);
    }
    for (int64_t row = 0; row < size; ++row) {
      if (row & half)
        continue;
      Value top = rows[row], bottom = rows[row + half];
      rows[row] = vector::ShuffleOp::create(b, top, bottom, upper);
      rows[row + half] = vector::ShuffleOp::create(b, top, bottom, lower);
    }
  }
}

namespace {

/// Where the elements of a tile lie in a buffer.
struct Strided {
  Value getIndex(Emitter &b, Pair at) const {
    Value row = b.add(first, b.mul(at[0], strides[0]));
    return b.add(row, b.mul(at[1], strides[1]));
  }

  Value buffer, first;
  Pair strides;
};

/// Copies a rectangle of elements between a tile's array and another buffer.
class Copier {
public:
  Copier(Emitter &b, const TileArray &tile, const Strided &other, Pair begin,
         Pair end, bool fillsTile)
      : b(b), tile(tile), begin(begin), end(end), along(tile.axis),
        across(1 - tile.axis), otherStrides(other.strides),
        from{tile.buffer,
             b.i64(0),
             {b.i64(tile.getStride(0)), b.i64(tile.getStride(1))}},
        to(other), fillsTile(fillsTile) {
    if (fillsTile)
      std::swap(from, to);
  }

  void emit() {
    int64_t width = std::min(tile.width, getMostLanes(along));
    // A square of 64-bit elements must fit the registers too.
    bool isWide = getByteSize(tile.getStoredType()) == 8;
    int64_t side = std::min(isWide ? width / 2 : width, getMostLanes(across));
    auto copyOtherwise = [&] {
      choose(
          side > 1 ? b.bitAnd(suits(across, side), spans(along, side))
                   : b.i1(false),
          [&] { copySquares(side); }, [&] { copyRuns(1); });
    };
    choose(
        width > 1 ? suits(along, width) : b.i1(false), [&] { copyRuns(width); },
        copyOtherwise);
  }

private:
  int64_t getMostLanes(unsigned axis) const {
    return static_cast<int64_t>(
        llvm::bit_floor<uint64_t>(tile.type.getSize(axis)));
  }

  Value spans(unsigned axis, int64_t count) {
    return b.compare(Predicate::sge, b.sub(end[axis], begin[axis]), count);
  }

  /// Whether the other buffer has vectors of `count` elements along `axis`.
  Value suits(unsigned axis, int64_t count) {
    Value isDense = b.compare(Predicate::eq, otherStrides[axis], 1);
    return b.bitAnd(spans(axis, count), isDense);
  }

  void choose(Value condition, function_ref<void()> whenTrue,
              function_ref<void()> whenFalse) {
    if (std::optional<int64_t> known = getConstant(condition))
      return *known ? whenTrue() : whenFalse();
    b.ifElse(
        condition, [&] { return whenTrue(), Values(); },
        [&] { return whenFalse(), Values(); });
  }

  void forEachStart(unsigned axis, int64_t count, Pair &at,
                    function_ref<void()> body) {
    Value last = b.add(end[axis], -count);
    forRange(b, begin[axis], end[axis], count, [&](Value start) {
      at[axis] =
          count == 1 ? start : b.createOrFold<arith::MinSIOp>(start, last);
      body();
    });
  }

  Value load(const Strided &source, Pair at, int64_t count) {
    return LoadOp::create(b, getVectorOf(tile.getStoredType(), count),
                          source.buffer, source.getIndex(b, at));
  }

  void copyRuns(int64_t count) {
    Strided source = from, target = to;
    if (count > 1)
      source.strides[along] = target.strides[along] = b.i64(1);
    Pair at;
    forEachStart(across, 1, at, [&] {
      forEachStart(along, count, at, [&] {
        Value elements = load(source, at, count);
        b.store(elements, target.buffer, target.getIndex(b, at));
      });
    });
  }

  /// The inner loop follows the other buffer, which may not be in the cache.
  void copySquares(int64_t side) {
    unsigned loaded = fillsTile ? across : along;
    Pair at;
    auto getCorner = [&](unsigned axis, int64_t distance) {
      Pair moved = at;
      moved[axis] = b.add(at[axis], distance);
      return moved;
    };
    forEachStart(along, side, at, [&] {
      forEachStart(across, side, at, [&] {
        SmallVector<Value> vectors;
        for (int64_t i = 0; i < side; ++i)
          vectors.push_back(load(from, getCorner(1 - loaded, i), side));
        transposeSquare(b, vectors);
        for (int64_t i = 0; i < side; ++i)
          b.store(vectors[i], to.buffer, to.getIndex(b, getCorner(loaded, i)));
      });
    });
  }

  Emitter &b;
  const TileArray &tile;
  Pair begin, end;
  unsigned along, across;
  Pair otherStrides;
  Strided from, to;
  bool fillsTile;
};

} // namespace

static void copyWindow(Emitter &b, const TileArray &tile,
                       const TileWindow &window, const Rectangle &inside,
                       bool fillsTile) {
  Copier(b, tile, {window.buffer, inside.first, window.strides}, inside.begin,
         inside.end, fillsTile)
      .emit();
}

void emitRead(Emitter &b, TileReadOp op, const TileArray &result) {
  TileWindow window = TileWindow::of(op);
  Rectangle inside(b, window, result.type);
  // Padding is filled too, as a stale denormal in it would slow arithmetic.
  Value hasGaps = b.i1(result.getLength() % result.width != 0);
  for (unsigned axis : {0, 1}) {
    Value count = b.sub(inside.end[axis], inside.begin[axis]);
    hasGaps = b.bitOr(
        b.compare(Predicate::ne, count, result.type.getSize(axis)), hasGaps);
  }
  if (getConstant(hasGaps) != 0)
    b.ifThen(hasGaps, [&] { result.fill(b, op.getFill()); });
  copyWindow(b, result, window, inside, /*fillsTile=*/true);
}

void emitWrite(Emitter &b, TileWriteOp op, const TileArray &tile) {
  TileWindow window = TileWindow::of(op);
  copyWindow(b, tile, window, Rectangle(b, window, tile.type),
             /*fillsTile=*/false);
}

void emitTranspose(Emitter &b, const TileArray &tile, const TileArray &result) {
  Value zero = b.i64(0);
  Strided swapped{
      tile.buffer, zero, {b.i64(tile.getStride(1)), b.i64(tile.getStride(0))}};
  Pair end{b.i64(result.type.getRows()), b.i64(result.type.getColumns())};
  Copier(b, result, swapped, {zero, zero}, end, /*fillsTile=*/true).emit();
}

} // namespace sarek::tiles
