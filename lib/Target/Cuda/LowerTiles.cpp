// The pass that lowers tiles for CUDA, and the order of its steps.

#include "Tiles.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "sarek/Conversion/LlvmLowering.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Optimize/Passes.h"
#include "sarek/Tiles/Ahead.h"

namespace sarek {
#define GEN_PASS_DECL_LOWERCUDATILESPASS
#define GEN_PASS_DEF_LOWERCUDATILESPASS
#include "Passes.h.inc"

namespace cuda {
using namespace tiles;

Values emitPtx(Emitter &b, const Twine &text, ValueRange inputs,
               TypeRange results, unsigned tied, bool isPure) {
  return InstructionOp::create(b, results, text.str(), inputs, isPure, tied)
      .getResults();
}

void TileLowering::prepare() {
  // Loops are rebuilt here, so positions are taken afterwards.
  Expander::prepare();
  if (grid.fragment == 0)
    return;
  scratch.getDefiningOp()->setAttr(kAlignmentAttribute,
                                   b.getI64IntegerAttr(kSwizzleBytes));
  scratchLimit -= scratchLimit % kSwizzleBytes;
  placeFactors();
  b.setInsertionPointAfterValue(scratch);
  warp = ShuffleOp::create(b, ShuffleMode::Index, divide(thread, kWarpSize),
                           b.i32(0));
}

Value TileLowering::packPair(Value low, Value high) {
  Values wide;
  for (Value half : {high, low})
    if (auto rounded = half.getDefiningOp<arith::TruncFOp>();
        rounded && rounded.getIn().getType().isF32())
      wide.push_back(rounded.getIn());
  if (wide.size() != 2)
    return Expander::packPair(low, high);
  return emitPtx(b,
                 Twine("cvt.rn.") + (low.getType().isBF16() ? "bf16" : "f16") +
                     "x2.f32 $0, $1, $2;",
                 wide, b.getI32Type(), /*tied=*/0, /*isPure=*/true)
      .front();
}

void TileLowering::lower(Operation *op) {
  scratchStart = findFreeStart(op);
  auto read = dyn_cast<TileReadOp>(op);
  auto found = read && read->hasOneUse() ? factors.find(&*read->use_begin())
                                         : factors.end();
  if (found == factors.end() || !found->second.read)
    return Expander::lower(op);
  const Factor &factor = found->second;
  if (factor.ring)
    return;
  TileWindow window = TileWindow::of(read);
  BarrierOp::create(b);
  copyFactor(factor, factor.isTransposed ? window.transposed() : window,
             read.getFill(), b.i32(factor.start));
  // What may be overwritten must arrive before the barrier that follows.
  if (mayBeWritten(read))
    finishCopies();
  else
    awaitsCopies.insert(
        op->getBlock()->findAncestorOpInBlock(**op->user_begin()));
}

/// A group of warps refills its ring while the tensor cores are at work.
void TileLowering::enter(Operation *op) {
  if (!isTileOp(op) && !isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
    return;
  Entered &own = entered.emplace_back();
  for (Ring &ring : rings) {
    if (ring.user == op) {
      own.used = &ring;
      if (auto product = dyn_cast<TileMatmulOp>(op);
          !product || !isByGroups(product))
        refill(ring);
      wait(ring, getTrip(b, ring.loop), /*isFull=*/true);
      if (!ring.usesTensorMaps)
        fenceForTensorCores();
    }
    if (ring.loop == op)
      own.opened.push_back(&ring);
  }
  if (!own.opened.empty())
    openRings(own.opened);
  if (awaitsCopies.erase(op))
    finishCopies();
}

void TileLowering::leave(Operation *op) {
  if (!isTileOp(op) && !isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
    return;
  Entered own = entered.pop_back_val();
  for (Ring *ring : own.opened) {
    if (ring->overlapsTrips) {
      auto sums =
          cast<BlockArgument>(cast<TileMatmulOp>(ring->user).getTotal());
      waitForGroup(shares[cast<scf::ForOp>(op).getTiedLoopResult(sums)]);
    }
    // The loop has been replaced, and another op may get its address.
    ring->loop = {};
    ring->user = nullptr;
  }
  if (!own.opened.empty())
    closeRings(own.opened);
  if (own.used && !own.used->overlapsTrips)
    release(*own.used, getTrip(b, own.used->loop));
}

static Values lowerWarpMatmul(Emitter &b, WarpMatmulOp op) {
  Values words;
  for (unsigned first = 0; first < 12; first += 2)
    words.push_back(pack(b, op.getInputs().slice(first, 2)));
  return multiplyInWarp(b, {b.getF16Type(), b.getF16Type()},
                        ValueRange(words).take_front(4),
                        ValueRange(words).take_back(2), op.getTotal());
}

} // namespace cuda

namespace {
struct LowerCudaTilesPass : impl::LowerCudaTilesPassBase<LowerCudaTilesPass> {
  using LowerCudaTilesPassBase::LowerCudaTilesPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    for (WarpMatmulOp op : collectOps<WarpMatmulOp>(kernel))
      if (Emitter b(op); op.getLhs()[0].getType().isF16())
        replaceOp(op, cuda::lowerWarpMatmul(b, op));
    FailureOr<Plan> plan = getPlan(kernel);
    if (failed(plan) ||
        failed(tiles::expandTiles<cuda::TileLowering>(
            kernel,
            cuda::TileOptions{sharedLimit, hopper, hopper && tensorMaps,
                              multiprocessors},
            plan->stages)))
      signalPassFailure();
  }
};
} // namespace

} // namespace sarek
