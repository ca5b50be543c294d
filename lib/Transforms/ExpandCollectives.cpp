// Builds reductions, scans and the products of warps from barriers and
// shuffles, and a thread's place in its warp from its ids. Keeps shuffles
// within a partial warp.

#include "WarpProducts.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_EXPANDCOLLECTIVESPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {
class Expander {
public:
  Expander(KernelOp kernel, bool keepWarpReductions, bool keepWarpProducts)
      : kernel(kernel), b(kernel.getLoc(), kernel.getContext()),
        warpSize(static_cast<int32_t>(kernel.getWarpSize().value_or(1))),
        partialLanes(countPartialLanes(kernel)),
        maxThreads(countBlockThreads(kernel).value_or(kMaxBlockThreads)),
        keepWarpReductions(keepWarpReductions),
        keepWarpProducts(keepWarpProducts) {}

  LogicalResult run() {
    if (warpSize != kWarpSize && containsOp<WarpMatmulOp>(kernel))
      return kernel.emitError("'sarek.warp_matmul' needs warps of ")
             << kWarpSize << " threads";
    if (keepWarpReductions)
      keepLoopsRolled();
    return expandOps(kernel, [&](Emitter &at, Operation *op) -> Replacement {
      b = at;
      if (isa<WarpBarrierOp>(op) && maxThreads == 1)
        return Values();
      if (auto product = dyn_cast<WarpMatmulOp>(op))
        return multiply(product);
      Value result = expand(op);
      return result ? Replacement(Values{result}) : std::nullopt;
    });
  }

private:
  /// A block's collective has up to 21 barriers. The drivers whose warps are
  /// emulated include those for CPUs, which take far more than linear time in a
  /// kernel's barriers. So no loop multiplies them, unless its hint asks to.
  void keepLoopsRolled() {
    kernel.walk([&](scf::ForOp loop) {
      if (!loop->hasAttr(SarekDialect::kUnroll) &&
          containsOp<BlockReduceOp, BlockScanOp, WarpMatmulOp>(loop))
        loop->setAttr(SarekDialect::kUnroll, b.getI64IntegerAttr(1));
    });
  }

  Value getLane() { return b.bitAnd(b.linearThreadId(), b.i32(warpSize - 1)); }

  Replacement multiply(WarpMatmulOp op) {
    if (keepWarpProducts && op.getLhs().front().getType().isF16())
      return std::nullopt;
    if (!keepWarpReductions)
      return multiplyByShuffles(b, op, getLane());
    // Warps may run it at different times, so it shares no array with the
    // block's collectives.
    Type sum = op.getResult(0).getType();
    Value cells =
        getArray(productArrays, sum, countProductCells(sum, maxThreads));
    return multiplyInMemory(b, op, cells, maxThreads);
  }

  Value expand(Operation *op) {
    if (isa<LaneIdOp>(op))
      return getLane();
    if (isa<WarpIdOp>(op))
      return arith::ShRUIOp::create(b, b.linearThreadId(),
                                    b.i32(llvm::Log2_32(warpSize)));
    // A thread that is alone in its block has only its own value to exchange.
    if (synchronizesWarp(op) && maxThreads == 1)
      return isa<BallotOp>(op)
                 ? b.resize(op->getOperand(0), b.getI64Type(), false)
                 : op->getOperand(0);
    if (auto shuffle = dyn_cast<ShuffleOp>(op))
      return keepWithinWarp(shuffle);
    if (auto reduce = dyn_cast<WarpReduceOp>(op))
      return keepWarpReductions ? Value() : reduceWarp(reduce);
    if (!isa<BlockReduceOp, BlockScanOp>(op))
      return {};
    Type type = op->getResult(0).getType();
    // Memory holds no i1.
    Value value = type.isInteger(1)
                      ? b.resize(op->getOperand(0), b.getI8Type(), false)
                      : op->getOperand(0);
    auto reduce = dyn_cast<BlockReduceOp>(op);
    value = reduce ? reduceBlock(reduce.getCombiner(), value)
                   : scanBlock(cast<BlockScanOp>(op).getCombiner(), value);
    return b.resize(value, type, false);
  }

  /// What a device reads from a lane that does not exist is undefined.
  Value keepWithinWarp(ShuffleOp op) {
    if (partialLanes == 0 || op.getMode() == ShuffleMode::Up)
      return {};
    Value exists = hasLane(b, getSourceLane(b, op, warpSize));
    return b.select(exists, b.clone(*op)->getResult(0), op.getValue());
  }

  /// Combiners commute, so every lane of a whole warp ends with the result.
  Value reduceWarp(WarpReduceOp op) {
    Value value = op.getValue();
    for (int32_t distance = warpSize / 2; distance > 0; distance /= 2)
      value = combineWithLane(
          b, value, b.i32(distance), partialLanes != 0,
          [&](Value x, Value y) { return b.combine(op.getCombiner(), x, y); });
    if (partialLanes == 0)
      return value;
    return ShuffleOp::create(b, ShuffleMode::Index, value, b.i32(0));
  }

  /// Each collective ends in a barrier, so all of one type share an array.
  Value getArray(DenseMap<Type, Value> &known, Type type, int64_t perThread) {
    Value &array = known[type];
    if (!array) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(kernel.getBody());
      array = createSharedArray(b, type, perThread * maxThreads);
    }
    return array;
  }

  Value reduceBlock(Combiner combiner, Value value) {
    Value array = getArray(arrays, value.getType(), 1);
    Value thread = b.linearThreadId(), threads = b.blockThreads();
    Value own = b.widen(thread);
    b.store(value, array, own);
    BarrierOp::create(b);
    for (auto distance =
             static_cast<int64_t>(llvm::PowerOf2Ceil(maxThreads) / 2);
         distance > 0; distance /= 2) {
      Value partners = b.add(threads, -distance);
      Value limit = b.combine(Combiner::Min, partners, b.i32(distance));
      b.ifThen(b.compare(Predicate::slt, thread, limit), [&] {
        Value mine = b.load(array, own);
        b.store(b.combine(combiner, mine, b.load(array, b.add(own, distance))),
                array, own);
      });
      BarrierOp::create(b);
    }
    Value result = b.load(array, b.i64(0));
    BarrierOp::create(b);
    return result;
  }

  Value scanBlock(Combiner combiner, Value value) {
    Value array = getArray(arrays, value.getType(), 1);
    Value thread = b.linearThreadId();
    Value own = b.widen(thread);
    if (maxThreads == 1)
      BarrierOp::create(b);
    for (int64_t distance = 1; distance < maxThreads; distance *= 2) {
      b.store(value, array, own);
      BarrierOp::create(b);
      value = b.ifElse(
                   b.compare(Predicate::sge, thread, distance),
                   [&] {
                     Value left = b.load(array, b.add(own, -distance));
                     return Values{b.combine(combiner, left, value)};
                   },
                   [&] { return Values{value}; })
                  .front();
      BarrierOp::create(b);
    }
    return value;
  }

  KernelOp kernel;
  Emitter b;
  int32_t warpSize;
  int32_t partialLanes;
  int32_t maxThreads;
  bool keepWarpReductions, keepWarpProducts;
  DenseMap<Type, Value> arrays, productArrays;
};

struct ExpandCollectivesPass
    : impl::ExpandCollectivesPassBase<ExpandCollectivesPass> {
  using ExpandCollectivesPassBase::ExpandCollectivesPassBase;

  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (failed(Expander(getOperation(), keepWarpReductions, keepWarpProducts)
                   .run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace sarek
