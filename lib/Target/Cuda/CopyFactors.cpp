// The copies by which all threads of a block fill a factor in shared memory.

#include "Tiles.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/Layout.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

namespace sarek::cuda {
using namespace tiles;

/// The size of an asynchronous copy, and of the pieces that swizzling permutes.
static constexpr int64_t kPieceBytes = 16;

/// The least that an asynchronous copy can take.
static constexpr int64_t kSmallPieceBytes = 4;

/// The loads that a thread has in flight when it copies element by element.
static constexpr int64_t kBatch = 32;

Value TileLowering::getAddress(Value offset) {
  Value first = AddressOp::create(b, scratch, b.i64(0));
  return b.add(b.resize(first, b.getI32Type(), /*isSigned=*/false), offset);
}

Value TileLowering::swizzle(const Factor &factor, Value offset) {
  return b.bitXor(
      offset, b.bitAnd(divide(offset, 8), b.i32(factor.span - kPieceBytes)));
}

Value TileLowering::locate(const Factor &factor, Value row, Value byte) {
  return b.add(b.mul(divide(byte, factor.span), factor.getPanelBytes()),
               swizzle(factor, b.add(b.mul(row, factor.span),
                                     modulo(byte, factor.span))));
}

/// `wgmma` and the copy engine reach shared memory by another path than stores.
void TileLowering::fenceForTensorCores() {
  if (options.isHopper)
    emitPtx(b, "fence.proxy.async.shared::cta;");
}

Value TileLowering::hideThread() {
  Value copy = emitPtx(b, "mov.u32 $0, $1;", thread, b.getI32Type()).front();
  return modulo(copy, grid.countThreads());
}

void TileLowering::finishCopies() {
  emitPtx(b, "cp.async.wait_all;");
  fenceForTensorCores();
  BarrierOp::create(b);
}

static Value findIndex(Emitter &b, const TileWindow &window,
                       const Overlap &overlap, Value row, Value column) {
  return b.add(b.add(overlap.start, b.mul(b.widen(row), window.strides[0])),
               b.mul(b.widen(column), window.strides[1]));
}

void TileLowering::copyByElements(const Factor &factor,
                                  const TileWindow &window,
                                  const Overlap &overlap, Value fill,
                                  Value start) {
  llvm::SaveAndRestore hidden(thread, hideThread());
  // Neighbouring threads take neighbours in memory, and each keeps its place in
  // such a line.
  bool isDown = isColumnMajor(window);
  int64_t threads = grid.countThreads();
  int64_t length = isDown ? factor.rows : factor.columns;
  int64_t lines = isDown ? factor.columns : factor.rows;
  int64_t across = std::gcd(length, threads), down = threads / across;
  int64_t count = llvm::divideCeil(lines, down);
  int64_t batch = std::min(count, kBatch);
  Share nothing;
  repeat(length / across, nothing, [&](Value part) {
    Value place = b.add(modulo(thread, across), b.mul(part, across));
    repeat(llvm::divideCeil(count, batch), nothing, [&](Value trip) {
      Value first = b.add(divide(thread, across), b.mul(trip, batch * down));
      SmallVector<std::array<Value, 3>> loaded;
      for (int64_t number = 0; number < batch; ++number) {
        Value line = b.add(first, number * down);
        Value exists = lines % (batch * down) == 0
                           ? b.i1(true)
                           : b.compare(Predicate::ult, line, lines);
        Value row = isDown ? place : line, column = isDown ? line : place;
        Values element = b.ifElse(
            b.bitAnd(isInside(overlap, 0, row), isInside(overlap, 1, column)),
            [&] {
              return Values{b.load(window.buffer,
                                   findIndex(b, window, overlap, row, column))};
            },
            [&] { return Values{fill}; });
        loaded.push_back(
            {element[0], exists,
             locate(factor, row, b.mul(column, factor.elementBytes))});
      }
      for (auto [element, exists, offset] : loaded)
        b.ifThen(exists, [&] {
          b.store(element, scratch, b.widen(b.add(start, offset)));
        });
    });
    keepRolled();
  });
  keepRolled();
}

void TileLowering::copyByPieces(const Factor &factor, const TileWindow &window,
                                const Overlap &overlap, int64_t bytes,
                                Value start) {
  int64_t length = bytes / factor.elementBytes;
  int64_t across = factor.columns / length, pieces = factor.rows * across;
  int64_t threads = grid.countThreads();
  auto copyPiece = [&](Value number) {
    // The rows that a thread takes are evenly spaced, if LLVM can see that.
    bool isEven = threads % across == 0;
    Value piece = b.add(thread, b.mul(number, threads));
    Value row =
        isEven ? b.add(divide(thread, across), b.mul(number, threads / across))
               : divide(piece, across);
    Value column = b.mul(modulo(isEven ? thread : piece, across), length);
    TileWindow dense = window;
    dense.strides[1] = b.i64(1);
    Value source = AddressOp::create(b, window.buffer,
                                     findIndex(b, dense, overlap, row, column));
    Value valid = b.select(
        b.bitAnd(isInside(overlap, 0, row), isInside(overlap, 1, column)),
        b.i32(bytes), b.i32(0));
    Value target = getAddress(
        b.add(start, locate(factor, row, b.mul(column, factor.elementBytes))));
    b.ifThen(pieces % threads == 0 ? b.i1(true)
                                   : b.compare(Predicate::ult, piece, pieces),
             [&] {
               // Only the widest copy can bypass the first cache.
               emitPtx(b,
                       llvm::formatv(
                           "cp.async.{0}.shared.global [$0], [$1], {1}, $2;",
                           bytes == kPieceBytes ? "cg" : "ca", bytes),
                       {target, source, valid});
             });
  };
  int64_t count = llvm::divideCeil(pieces, threads);
  if (bytes == kPieceBytes)
    return forEach(count, 1, copyPiece);
  llvm::SaveAndRestore hidden(thread, hideThread());
  int64_t batch = std::gcd(count, 8);
  Share nothing;
  repeat(count / batch, nothing, [&](Value trip) {
    forEach(batch, 1, [&](Value number) {
      copyPiece(b.add(b.mul(trip, batch), number));
    });
  });
  keepRolled();
}

void TileLowering::copyFactor(const Factor &factor, const TileWindow &window,
                              Value fill, Value start) {
  Overlap overlap = findOverlap(window, {factor.rows, factor.columns});
  Share nothing;
  auto tryPieces = [&](int64_t bytes, function_ref<void()> otherwise) {
    if (!isa<BlockArgument>(window.buffer) || !isZeroNumber(fill))
      return otherwise();
    branch(
        b.bitAnd(hasWholeRuns(window, overlap, bytes / factor.elementBytes),
                 isAligned(window.buffer, bytes)),
        nothing, [&] { copyByPieces(factor, window, overlap, bytes, start); },
        otherwise);
  };
  tryPieces(kPieceBytes, [&] {
    tryPieces(kSmallPieceBytes,
              [&] { copyByElements(factor, window, overlap, fill, start); });
  });
}

Value TileLowering::isAligned(Value buffer, int64_t bytes) {
  if (getAlignment(buffer) >= bytes)
    return b.i1(true);
  return b.compare(Predicate::eq,
                   modulo(AddressOp::create(b, buffer, b.i64(0)), bytes), 0);
}

void TileLowering::storeFactor(const Factor &factor, const Share &tile) {
  Share share = factor.elementBytes == 2 ? packPairs(tile) : tile;
  forEach(share, [&](Value row, Value column) {
    Value exists =
        b.bitAnd(isWithin(share.layout[0], row, 0, share.layout[0].extent),
                 isWithin(share.layout[1], column, 0, share.layout[1].extent));
    std::array place{getIndex(share.layout[0], row),
                     getIndex(share.layout[1], column)};
    if (factor.isTransposed)
      std::ranges::reverse(place);
    Value offset =
        locate(factor, place[0], b.mul(place[1], getByteSize(share.type)));
    b.ifThen(exists, [&] {
      b.store(get(share, row, column), scratch,
              b.widen(b.add(offset, factor.start)));
    });
  });
}

} // namespace sarek::cuda
