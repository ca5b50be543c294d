// Builds warp ops from shared memory and the block's barriers.

#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Transforms/Passes.h"
#include "sarek/Transforms/Predication.h"

namespace sarek {
#define GEN_PASS_DEF_EMULATEWARPSPASS
#include "sarek/Transforms/Passes.h.inc"

static bool exchangesWideValue(Operation *op) {
  return isa<ShuffleOp, WarpReduceOp>(op) &&
         getBitWidth(op->getResult(0).getType()) > 32;
}

namespace {

/// Values pass through cells of shared memory: one for each lane, and after
/// those one for each warp's total. A lane's cell may be written as soon as an
/// op is over, but a total only after the first barrier of the next op.
class WarpEmulator {
public:
  WarpEmulator(KernelOp kernel, int32_t threads)
      : kernel(kernel), threads(threads),
        warps(llvm::divideCeilSigned(threads, kWarpSize)),
        firstTotal(warps * kWarpSize), cellCount(firstTotal + warps) {}

  void run() {
    createCells();
    // A warp agrees with itself on the path to a warp op.
    if (warps > 1)
      keepWarpsTogether();
    kernel.walk([&](Operation *op) {
      if (!synchronizesWarp(op))
        return;
      Emitter b(op);
      if (isa<WarpBarrierOp>(op))
        BarrierOp::create(b);
      else
        op->getResult(0).replaceAllUsesWith(emulate(b, op));
      op->erase();
    });
  }

private:
  /// The high words of 64-bit values follow all the low ones.
  void createCells() {
    Emitter b(&kernel.getBody()->front());
    int64_t words = containsOp(kernel, exchangesWideValue) ? 2 : 1;
    cells =
        SharedOp::create(b,
                         MemRefType::get(words * cellCount, b.getI32Type(),
                                         MemRefLayoutAttrInterface(),
                                         getSharedMemorySpace(b.getContext())),
                         ValueRange());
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
                             // The lanes of a warp agree, so the first speaks
                             // for them.
                             return reduce(b, Combiner::Or, holds, b.i32(0),
                                           b.i32(warps), kWarpSize);
                           }});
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

  /// Combines the values of `count` threads, `stride` apart, from `first` on.
  /// That thread does all the work, which needs the fewest barriers.
  Value reduce(Emitter &b, Combiner combiner, Value value, Value first,
               Value count, int32_t stride) {
    Type type = value.getType();
    Value thread = getThread(b);
    Value total = b.add(b.createOrFold<arith::DivUIOp>(first, b.i32(kWarpSize)),
                        firstTotal);
    auto getCell = [&](Value i) { return b.add(first, b.mul(i, stride)); };
    write(b, value, thread);
    BarrierOp::create(b);
    b.ifThen(b.compare(Predicate::eq, thread, first), [&] {
      // From the last one down, each joins the one whose number lacks its
      // highest bit. That is the order which `sarek.warp_reduce` specifies.
      Value one = b.i32(1);
      b.forLoop(one, count, one, {}, [&](Value step, ValueRange) {
        Value from = b.sub(count, step);
        Value zeros = math::CountLeadingZerosOp::create(b, from);
        Value lowerBits = arith::ShRUIOp::create(b, b.i32(INT32_MAX), zeros);
        Value into = getCell(b.bitAnd(from, lowerBits));
        Value left = read(b, type, into);
        write(b, b.combine(combiner, left, read(b, type, getCell(from))), into);
        return Values();
      });
      write(b, read(b, type, first), total);
    });
    BarrierOp::create(b);
    return read(b, type, total);
  }

  Value emulate(Emitter &b, Operation *op) {
    Value value = op->getOperand(0), thread = getThread(b);
    Value first = b.bitAnd(thread, b.i32(-kWarpSize));
    if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
      Value source = b.add(first, getSourceLane(b, shuffle, kWarpSize));
      write(b, value, thread);
      BarrierOp::create(b);
      Value result = read(b, value.getType(), source);
      BarrierOp::create(b);
      return result;
    }
    Value lanes = b.i32(kWarpSize);
    if (threads % kWarpSize != 0)
      lanes = b.combine(Combiner::Min, b.sub(b.i32(threads), first), lanes);
    auto reduceWarp = [&](Combiner combiner, Value part) {
      return reduce(b, combiner, part, first, lanes, 1);
    };
    if (auto reduction = dyn_cast<WarpReduceOp>(op))
      return reduceWarp(reduction.getCombiner(), value);
    if (auto vote = dyn_cast<VoteOp>(op))
      return reduceWarp(vote.getKind() == VoteKind::Any ? Combiner::Or
                                                        : Combiner::And,
                        value);
    Value bit = b.resize(value, b.getI32Type(), false);
    bit = arith::ShLIOp::create(b, bit, b.sub(thread, first));
    return b.resize(reduceWarp(Combiner::Or, bit), b.getI64Type(), false);
  }

  KernelOp kernel;
  int32_t threads, warps, firstTotal, cellCount;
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
    WarpEmulator(kernel, *threads).run();
  }
};

} // namespace
} // namespace sarek
