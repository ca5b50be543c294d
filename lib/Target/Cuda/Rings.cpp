// Loads a loop's factors several trips ahead. Warps wait only for the slot that
// they need, so they may drift apart, and one computes on the tensor cores
// while another does the rest.

#include "TensorMaps.h"
#include "Tiles.h"
#include "sarek-abi/TensorMaps.h"
#include "sarek/Tiles/Ahead.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

namespace sarek::cuda {
using namespace tiles;
using abi::kMaxMappedSize;

/// The most rows that one copy of the engine takes.
static constexpr int64_t kMaxBoxRows = 256;

/// Lets one lane of the warp run an instruction.
static void emitForOneLane(Emitter &b, const Twine &text, ValueRange inputs) {
  emitPtx(b,
          "{ .reg .pred one; elect.sync _|one, 0xffffffff; @one " + text + " }",
          inputs);
}

Value TileLowering::getSlot(const Ring &ring, Value trip) {
  return b.resize(modulo(trip, ring.stages), b.getI32Type(), false);
}

Value TileLowering::getBarrier(const Ring &ring, Value trip, bool isFull) {
  return getAddress(
      b.add(b.mul(getSlot(ring, trip), 16), ring.barriers + (isFull ? 0 : 8)));
}

/// Waits until the slot is full for `trip`, or empty for it. A new barrier
/// counts as having just ended a round, so a slot starts empty.
void TileLowering::wait(const Ring &ring, Value trip, bool isFull) {
  Value round = b.resize(divide(trip, ring.stages), b.getI32Type(), false);
  emitPtx(b,
          llvm::formatv("{{ .reg .pred done; again: mbarrier.{0}_wait.parity."
                        "shared.b64 done, [$0], $1; @!done bra again; }",
                        options.isHopper ? "try" : "test"),
          {getBarrier(ring, trip, isFull),
           modulo(b.add(round, isFull ? 0 : 1), 2)});
}

void TileLowering::arriveAsWarp(Value barrier) {
  WarpBarrierOp::create(b);
  emitPtx(b, "@$1 mbarrier.arrive.shared.b64 _, [$0];",
          {barrier, b.compare(Predicate::eq, modulo(thread, kWarpSize), 0)});
}

void TileLowering::release(const Ring &ring, Value trip) {
  arriveAsWarp(getBarrier(ring, trip, /*isFull=*/false));
}

void TileLowering::openRings(ArrayRef<Ring *> own) {
  // Each warp empties a slot. Without a tensor map, each also fills it, and so
  // do each thread's asynchronous copies.
  int64_t warps = grid.warps[0] * grid.warps[1];
  auto countFillers = [&](Ring *ring) {
    return ring->usesTensorMaps ? 1 : warps + grid.countThreads();
  };
  BarrierOp::create(b);
  b.ifThen(b.compare(Predicate::eq, thread, 0), [&] {
    for (Ring *ring : own)
      for (int64_t slot = 0; slot < ring->stages; ++slot)
        for (bool isFull : {true, false})
          emitPtx(b, "mbarrier.init.shared.b64 [$0], $1;",
                  {getBarrier(*ring, b.i32(slot), isFull),
                   b.i32(isFull ? countFillers(ring) : warps)});
  });
  fenceForTensorCores();
  BarrierOp::create(b);
  Value trips = countTrips(b, own.front()->loop);
  Share nothing;
  repeat(own.front()->stages - 1, nothing, [&](Value trip) {
    for (Ring *ring : own) {
      ring->trips = trips;
      fill(*ring, b.resize(trip, trips.getType(), /*isSigned=*/false));
    }
  });
  keepRolled();
}

/// The barriers' memory may be used for something else only after this.
void TileLowering::closeRings(ArrayRef<Ring *> own) {
  BarrierOp::create(b);
  b.ifThen(b.compare(Predicate::eq, thread, 0), [&] {
    for (Ring *ring : own)
      for (int64_t slot = 0; slot < ring->stages; ++slot)
        for (bool isFull : {true, false})
          emitPtx(b, "mbarrier.inval.shared.b64 [$0];",
                  getBarrier(*ring, b.i32(slot), isFull));
  });
}

Value TileLowering::suitsTensorMap(const Factor &factor,
                                   const TileWindow &window) {
  Values conditions{
      isAligned(window.buffer, 16),
      b.compare(Predicate::eq, window.strides[1], 1),
      areMultiples({window.strides[0], window.offset, window.origin[1]},
                   16 / factor.elementBytes),
      b.compare(Predicate::uge, window.strides[0], window.sizes[1]),
      b.compare(Predicate::ult, window.offset, 8 * kMaxMappedSize)};
  for (Value size : {window.sizes[0], window.sizes[1], window.strides[0]})
    conditions.push_back(
        b.compare(Predicate::ult, b.add(size, -1), kMaxMappedSize));
  return llvm::accumulate(conditions, b.i1(true),
                          [&](Value x, Value y) { return b.bitAnd(x, y); });
}

/// The map has a third axis with a stride of 16 bytes, on which the coordinate
/// is the view's offset. So one map serves every matrix of a batch.
void TileLowering::copyByTensorMap(const Factor &factor,
                                   const TileWindow &window, Value start,
                                   Value barrier) {
  int64_t rows = factor.rows <= kMaxBoxRows
                     ? factor.rows
                     : std::gcd(factor.rows, kMaxBoxRows);
  int64_t columns = factor.span / factor.elementBytes;
  Value map = emitPtx(b, kTensorMap,
                      {AddressOp::create(b, window.buffer, b.i64(0)),
                       window.sizes[0], window.sizes[1], window.strides[0]},
                      b.getI64Type(), /*tied=*/0, /*isPure=*/true)
                  .front();
  map.getDefiningOp()->setAttr(
      kBoxAttribute,
      b.getDenseI64ArrayAttr({factor.elementBytes, rows, columns}));
  auto narrow = [&](Value number) {
    Value limited = b.combine(
        Combiner::Min, b.combine(Combiner::Max, number, b.i64(-kMaxMappedSize)),
        b.i64(kMaxMappedSize));
    return b.resize(limited, b.getI32Type(), /*isSigned=*/true);
  };
  Value matrix = b.createOrFold<arith::SelectOp>(
      window.valid,
      b.resize(divide(window.offset, 16 / factor.elementBytes), b.getI32Type(),
               /*isSigned=*/false),
      b.i32(-1));
  Value top = narrow(window.origin[0]), left = narrow(window.origin[1]);
  for (int64_t column = 0; column < factor.columns; column += columns)
    for (int64_t row = 0; row < factor.rows; row += rows)
      emitForOneLane(
          b,
          "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_"
          "tx::bytes [$0], [$1, {$2, $3, $4}], [$5];",
          {getAddress(b.add(start, column / columns * factor.getPanelBytes() +
                                       row * factor.span)),
           map, b.add(left, column), b.add(top, row), matrix, barrier});
}

void TileLowering::fill(const Ring &ring, Value trip) {
  struct Copy {
    const Factor *factor;
    TileWindow window;
    Value fill, start;
  };
  b.ifThen(b.compare(Predicate::ult, trip, ring.trips), [&] {
    SmallVector<Copy> copies;
    Value byEngine = b.i1(ring.usesTensorMaps);
    Value slot = b.add(b.mul(getSlot(ring, trip), ring.slotBytes), ring.start);
    int64_t bytes = 0;
    for (const Factor *factor : ring.factors) {
      auto [window, fill] = findWindowOnTrip(b, factor->read, trip);
      window = factor->isTransposed ? window.transposed() : window;
      copies.push_back({factor, window, fill, b.add(slot, factor->start)});
      byEngine = b.bitAnd(byEngine, suitsTensorMap(*factor, window));
      bytes += factor->rows * factor->columns * factor->elementBytes;
    }
    Value full = getBarrier(ring, trip, /*isFull=*/true);
    auto copyByEngine = [&] {
      b.ifThen(b.compare(Predicate::eq, warp, 0), [&] {
        wait(ring, trip, /*isFull=*/false);
        emitForOneLane(b, "mbarrier.arrive.expect_tx.shared.b64 _, [$0], $1;",
                       {full, b.i32(bytes)});
        for (const Copy &copy : copies)
          copyByTensorMap(*copy.factor, copy.window, copy.start, full);
      });
    };
    auto copyByThreads = [&] {
      llvm::SaveAndRestore hidden(thread,
                                  ring.usesTensorMaps ? hideThread() : thread);
      wait(ring, trip, /*isFull=*/false);
      for (const Copy &copy : copies)
        copyFactor(*copy.factor, copy.window, copy.fill, copy.start);
      if (!ring.usesTensorMaps) {
        emitPtx(b, "cp.async.mbarrier.arrive.noinc.shared.b64 [$0];", full);
        return arriveAsWarp(full);
      }
      // The readers of a ring with tensor maps have no fence of their own.
      finishCopies();
      emitPtx(b, "@$1 mbarrier.arrive.shared.b64 _, [$0];",
              {full, b.compare(Predicate::eq, thread, 0)});
    };
    Share nothing;
    branch(byEngine, nothing, copyByEngine, copyByThreads);
  });
}

/// Fills the slot that the trip before this one has used.
void TileLowering::refill(const Ring &ring) {
  fill(ring, b.add(getTrip(b, ring.loop), ring.stages - 1));
}

} // namespace sarek::cuda
