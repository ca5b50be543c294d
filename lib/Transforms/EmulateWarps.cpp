// Builds warp ops from shared memory and the block's barriers.

#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Predication.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_EMULATEWARPSPASS
#include "sarek/Transforms/Passes.h.inc"

/// A reduction takes two steps, and leaves so many values after the first.
static constexpr int32_t kParts = 8;

static bool exchangesWideValue(Operation *op) {
  return isa<ShuffleOp, WarpReduceOp>(op) &&
         getBitWidth(op->getResult(0).getType()) > 32;
}

namespace {

/// Values pass through cells of shared memory: one for each lane, and after
/// those `kParts` for each warp. A lane's cell may be written as soon as an op
/// is over, but a part only after the first barrier of the next op.
class WarpEmulator {
public:
  WarpEmulator(KernelOp kernel, int32_t threads)
      : kernel(kernel), threads(threads),
        warps(llvm::divideCeilSigned(threads, kWarpSize)),
        firstPart(warps * kWarpSize), cellCount(firstPart + warps * kParts) {}

  LogicalResult run() {
    createCells();
    // A warp agrees with itself on the path to a warp op.
    if (warps > 1)
      keepWarpsTogether();
    return expandOps(kernel, [&](Emitter &b, Operation *op) -> Replacement {
      if (!isa<WarpBarrierOp>(op))
        return synchronizesWarp(op) ? Values{emulate(b, op)} : Replacement();
      return BarrierOp::create(b)->getResults();
    });
  }

private:
  /// The high words of 64-bit values follow all the low ones.
  void createCells() {
    Emitter b(&kernel.getBody()->front());
    int64_t words = containsOp(kernel, exchangesWideValue) ? 2 : 1;
    cells = createSharedArray(b, b.getI32Type(), words * cellCount);
  }

  void keepWarpsTogether() {
    DenseSet<Operation *> uniformChoices;
    Uniformity uniformity(kernel);
    kernel.getBody()->walk([&](Operation *op) {
      if (op->getNumRegions() != 0 && uniformity.getChoice(op).isUniform())
        uniformChoices.insert(op);
    });
    predicate(kernel, {.isMeeting =
                           [](Operation *op) {
                             return synchronizesWarp(op) || isa<BarrierOp>(op);
                           },
                       .mayStay =
                           [&](Operation *op) {
                             return uniformChoices.contains(op) ||
                                    !containsOp(op, synchronizesWarp);
                           },
                       .holdsForAny =
                           [&](Emitter &b, Value holds) {
                             return holdsInAnyWarp(b, holds);
                           }});
  }

  /// The lanes of a warp agree, so the first speaks for them.
  Value holdsInAnyWarp(Emitter &b, Value holds) {
    write(b, holds, getThread(b));
    BarrierOp::create(b);
    Value any = b.i1(false);
    for (int32_t first = 0; first < threads; first += kWarpSize)
      any = b.bitOr(read(b, b.getI1Type(), b.i32(first)), any);
    BarrierOp::create(b);
    return any;
  }

  void write(Emitter &b, Value value, Value cell) {
    unsigned width = getBitWidth(value.getType());
    Value bits = b.bitcast(value, b.getIntegerType(width));
    b.store(b.resize(bits, b.getI32Type(), false), cells, b.widen(cell));
    if (width <= 32)
      return;
    Value high = b.resize(arith::ShRUIOp::create(b, bits, b.i64(32)),
                          b.getI32Type(), false);
    b.store(high, cells, b.widen(b.add(cell, cellCount)));
  }

  Value read(Emitter &b, Type type, Value cell) {
    unsigned width = getBitWidth(type);
    auto readWord = [&](Value index) {
      return b.resize(b.load(cells, b.widen(index)), b.getIntegerType(width),
                      false);
    };
    Value bits = readWord(cell);
    if (width > 32) {
      Value high = readWord(b.add(cell, cellCount));
      bits = b.bitOr(bits, arith::ShLIOp::create(b, high, b.i64(32)));
    }
    return b.bitcast(bits, type);
  }

  /// The thread's place in its block. No later pass would fold `block_dim`.
  Value getThread(Emitter &b) {
    std::array<int32_t, 3> block = *getFixedBlock(kernel);
    Value thread = b.i32(0);
    for (Axis axis : {Axis::Z, Axis::Y, Axis::X})
      if (int32_t size = block[static_cast<size_t>(axis)]; size > 1) {
        Value before = b.mul(thread, size);
        thread = b.add(before, b.id<ThreadIdOp>(axis));
      }
    return thread;
  }

  Value getFirstOfWarp(Emitter &b) {
    return b.bitAnd(getThread(b), b.i32(-kWarpSize));
  }

  /// Combines the values of the lanes `lane + i * stride`, for `i` below
  /// `count`, in the order of `sarek.warp_reduce`. Lane 0 has the cell `base`.
  Value combineCells(Emitter &b, Combiner combiner, Type type, Value base,
                     Value lane, int32_t stride, int32_t count) {
    if (count == 1)
      return read(b, type, b.add(base, lane));
    Value left =
        combineCells(b, combiner, type, base, lane, 2 * stride, count / 2);
    if (stride >= threads)
      return left;
    Value other = b.add(lane, stride);
    Value both = b.combine(
        combiner, left,
        combineCells(b, combiner, type, base, other, 2 * stride, count / 2));
    if (threads % kWarpSize == 0)
      return both;
    Value thread = b.add(getFirstOfWarp(b), other);
    return b.select(b.compare(Predicate::ult, thread, threads), both, left);
  }

  /// Lavapipe compiles a loop for this very slowly, and PoCL more barriers.
  Value reduce(Emitter &b, Combiner combiner, Value value) {
    Type type = value.getType();
    Value thread = getThread(b), first = getFirstOfWarp(b);
    write(b, value, thread);
    BarrierOp::create(b);
    Value own = b.bitAnd(thread, b.i32(kParts - 1));
    Value part =
        combineCells(b, combiner, type, first, own, kParts, kWarpSize / kParts);
    Value parts = b.add(
        arith::DivUIOp::create(b, first, b.i32(kWarpSize / kParts)), firstPart);
    b.ifThen(b.compare(Predicate::ult, b.sub(thread, first), kParts),
             [&] { write(b, part, b.add(parts, own)); });
    BarrierOp::create(b);
    return combineCells(b, combiner, type, parts, b.i32(0), 1, kParts);
  }

  Value emulate(Emitter &b, Operation *op) {
    Value value = op->getOperand(0), thread = getThread(b);
    Value first = getFirstOfWarp(b);
    if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
      Value source = b.add(first, getSourceLane(b, shuffle, kWarpSize));
      write(b, value, thread);
      BarrierOp::create(b);
      Value result = read(b, value.getType(), source);
      BarrierOp::create(b);
      return result;
    }
    if (auto reduction = dyn_cast<WarpReduceOp>(op))
      return reduce(b, reduction.getCombiner(), value);
    if (auto vote = dyn_cast<VoteOp>(op))
      return reduce(
          b, vote.getKind() == VoteKind::Any ? Combiner::Or : Combiner::And,
          value);
    Value bit = b.resize(value, b.getI32Type(), false);
    bit = arith::ShLIOp::create(b, bit, b.sub(thread, first));
    return b.resize(reduce(b, Combiner::Or, bit), b.getI64Type(), false);
  }

  KernelOp kernel;
  int32_t threads, warps, firstPart, cellCount;
  Value cells;
};

struct EmulateWarpsPass : impl::EmulateWarpsPassBase<EmulateWarpsPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (!containsOp(kernel, synchronizesWarp))
      return;
    std::optional<int32_t> threads = countBlockThreads(kernel);
    if (!threads || kernel.getWarpSize() != kWarpSize ||
        containsOp<CheckOp, BlockReduceOp, BlockScanOp>(kernel)) {
      kernel.emitError("run --sarek-specialize with a block, "
                       "--sarek-expand-collectives and --sarek-lower-faults "
                       "before this pass");
      return signalPassFailure();
    }
    if (failed(WarpEmulator(kernel, *threads).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace sarek
