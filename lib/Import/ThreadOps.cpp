// Lowers the gpu dialect's ids, barriers, shuffles, reductions and prints.

#include "Steps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "sarek/Dialect/Expansions.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sarek::import {

using Combine = function_ref<Value(Value, Value)>;

static Value getLane(Emitter &b) { return LaneIdOp::create(b, b.getI32Type()); }

static Value getWarpSize(Emitter &b) {
  return WarpSizeOp::create(b, b.getI32Type());
}

/// Code that was written for wider warps would give wrong values. The check is
/// folded away where it holds.
static void requireLanes(Emitter &b, Value count) {
  AssertOp::create(b, b.compare(Predicate::ule, count, getWarpSize(b)),
                   "the op spans more lanes than the device's warps have");
}

static Values lowerShuffle(Emitter &b, gpu::ShuffleOp op) {
  requireLanes(b, op.getWidth());
  Value n = op.getOffset(), source = n;
  ShuffleMode mode = ShuffleMode::Index;
  if (op.getMode() == gpu::ShuffleMode::XOR)
    std::tie(mode, source) =
        std::pair(ShuffleMode::Xor, b.bitXor(getLane(b), n));
  else if (op.getMode() == gpu::ShuffleMode::UP)
    std::tie(mode, source) = std::pair(ShuffleMode::Up, b.sub(getLane(b), n));
  else if (op.getMode() == gpu::ShuffleMode::DOWN)
    std::tie(mode, source) = std::pair(ShuffleMode::Down, b.add(getLane(b), n));
  Value isInRange = b.compare(Predicate::ult, source, op.getWidth());
  return {ShuffleOp::create(b, mode, op.getValue(), n),
          b.bitAnd(isInRange, hasLane(b, source))};
}

static Values lowerRotation(Emitter &b, gpu::RotateOp op) {
  int64_t width = op.getWidth();
  requireLanes(b, b.i32(width));
  Value lane = getLane(b);
  Value within = b.bitAnd(b.add(lane, op.getOffset()), b.i32(width - 1));
  Value source = b.add(within, b.bitAnd(lane, b.i32(-width)));
  Value isInRange = b.compare(Predicate::ult, lane, width);
  return {ShuffleOp::create(b, ShuffleMode::Index, op.getValue(), source),
          b.bitAnd(isInRange, hasLane(b, source))};
}

/// Nothing for those that return a NaN operand, and for arithmetic on `i1`.
static std::optional<Combiner> getCombiner(gpu::AllReduceOperation kind,
                                           Type type) {
  using enum gpu::AllReduceOperation;
  static constexpr std::pair<gpu::AllReduceOperation, Combiner> kTwins[] = {
      {AND, Combiner::And},     {OR, Combiner::Or},      {XOR, Combiner::Xor},
      {ADD, Combiner::Add},     {MUL, Combiner::Mul},    {MINSI, Combiner::Min},
      {MINNUMF, Combiner::Min}, {MINUI, Combiner::UMin}, {MAXSI, Combiner::Max},
      {MAXNUMF, Combiner::Max}, {MAXUI, Combiner::UMax}};
  for (auto [upstream, own] : ArrayRef(kTwins).take_front(
           getElementTypeOrSelf(type).isInteger(1) ? 3 : std::size(kTwins)))
    if (upstream == kind)
      return own;
  return std::nullopt;
}

static Value combine(Emitter &b, gpu::AllReduceOperation kind, Value x,
                     Value y) {
  return vector::makeArithReduction(b, b.getLoc(),
                                    gpu::convertReductionKind(kind), x, y);
}

/// Calls `step` with `first`, its half, and so on down to one.
static Value halve(Emitter &b, Value first, Value carried, Combine step) {
  return b.whileLoop(
      {first, carried},
      [&](ValueRange now) {
        return Values{b.compare(Predicate::ne, now[0], 0), now[0], now[1]};
      },
      [&](ValueRange now) {
        Value next = step(now[0], now[1]);
        return Values{arith::ShRUIOp::create(b, now[0], b.i32(1)), next};
      })[1];
}

static Value reduceWarp(Emitter &b, gpu::SubgroupReduceOp op) {
  std::optional<Combiner> combiner = getCombiner(op.getOp(), op.getType());
  Value value = op.getValue();
  if (combiner && !op.getClusterSize())
    return WarpReduceOp::create(b, *combiner, value);
  auto step = [&](Value distance, Value own) {
    return combineWithLane(
        b, own, distance, /*mayBeMissing=*/true,
        [&](Value x, Value y) { return combine(b, op.getOp(), x, y); });
  };
  Value first = b.i32(0);
  if (op.getClusterSize()) {
    int64_t stride = op.getClusterStride(),
            span = stride * *op.getClusterSize();
    requireLanes(b, b.i32(std::min<int64_t>(span, INT32_MAX)));
    for (int64_t distance = span / 2; distance >= stride; distance /= 2)
      value = step(b.i32(distance), value);
    first = b.bitAnd(getLane(b), b.i32(~(span - stride)));
  } else {
    value = halve(b, arith::ShRUIOp::create(b, getWarpSize(b), b.i32(1)), value,
                  step);
  }
  auto broadcast = [&] {
    return Values{ShuffleOp::create(b, ShuffleMode::Index, value, first)};
  };
  return b.ifElse(
              hasWholeWarps(b), [&] { return Values{value}; }, broadcast)
      .front();
}

/// A tree over a shared array, in the order of `sarek.block_reduce`.
static Value reduceBlock(Emitter &b, Value value, Combine combineTwo) {
  auto asIndex = [&](Value id) {
    return b.resize(id, b.getIndexType(), /*isSigned=*/true);
  };
  Value threads = b.blockThreads(), own = b.linearThreadId();
  Value parts = createSharedArray(b, value.getType(), ShapedType::kDynamic,
                                  asIndex(threads));
  auto load = [&](Value id) -> Value {
    return memref::LoadOp::create(b, parts, asIndex(id));
  };
  memref::StoreOp::create(b, value, parts, asIndex(own));
  BarrierOp::create(b);
  Value half = b.i32(kMaxBlockThreads / 2);
  halve(b, half, half, [&](Value distance, Value unused) {
    Value other = b.add(own, distance);
    Value isLeft = b.compare(Predicate::ult, own, distance);
    b.ifThen(b.bitAnd(isLeft, b.compare(Predicate::ult, other, threads)), [&] {
      Value left = load(own);
      memref::StoreOp::create(b, combineTwo(left, load(other)), parts,
                              asIndex(own));
    });
    BarrierOp::create(b);
    return unused;
  });
  Value total = load(b.i32(0));
  // The op may run again, and overwrite the total.
  BarrierOp::create(b);
  return total;
}

static Replacement lowerAllReduce(Emitter &b, gpu::AllReduceOp op) {
  std::optional<gpu::AllReduceOperation> kind = op.getOp();
  if (auto combiner = kind ? getCombiner(*kind, op.getType()) : std::nullopt)
    return Values{BlockReduceOp::create(b, *combiner, op.getValue())};
  if (!kind && !op.getBody().hasOneBlock())
    return std::nullopt;
  return Values{reduceBlock(b, op.getValue(), [&](Value x, Value y) {
    return kind ? combine(b, *kind, x, y)
                : cloneBlock(b, op.getBody().front(), {x, y}).front();
  })};
}

/// Sarek's formats have no length modifiers, since each value has its type.
static std::string dropLengths(StringRef format) {
  std::string text;
  bool inConversion = false;
  for (char c : format) {
    if (inConversion && StringRef("hlLzjt").contains(c))
      continue;
    text += c;
    inConversion =
        inConversion ? StringRef("-+ #.0123456789").contains(c) : c == '%';
  }
  // Some targets need the format to carry its own end.
  return StringRef(text).rtrim('\0').str();
}

template <typename Own, typename Upstream>
static Values getId(Emitter &b, Upstream op) {
  return {
      Own::create(b, b.getIndexType(), static_cast<Axis>(op.getDimension()))};
}

static Replacement lowerId(Emitter &b, Operation *op) {
  Type index = b.getIndexType();
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case([&](gpu::ThreadIdOp id) { return getId<ThreadIdOp>(b, id); })
      .Case([&](gpu::BlockIdOp id) { return getId<BlockIdOp>(b, id); })
      .Case([&](gpu::BlockDimOp id) { return getId<BlockDimOp>(b, id); })
      .Case([&](gpu::GridDimOp id) { return getId<GridDimOp>(b, id); })
      .Case([&](gpu::GlobalIdOp id) { return getId<GlobalIdOp>(b, id); })
      .Case([&](gpu::LaneIdOp) { return Values{LaneIdOp::create(b, index)}; })
      .Case(
          [&](gpu::SubgroupIdOp) { return Values{WarpIdOp::create(b, index)}; })
      .Case([&](gpu::SubgroupSizeOp) {
        return Values{WarpSizeOp::create(b, index)};
      })
      .Case([&](gpu::NumSubgroupsOp) {
        Value threads = b.blockThreads();
        Value warps = arith::CeilDivUIOp::create(b, threads, getWarpSize(b));
        return Values{b.resize(warps, index, /*isSigned=*/true)};
      })
      .Default([](Operation *) { return std::nullopt; });
}

static Replacement lowerThreadOp(Emitter &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case([&](gpu::BarrierOp) {
        BarrierOp::create(b);
        return Values();
      })
      .Case([&](gpu::ShuffleOp shuffle) { return lowerShuffle(b, shuffle); })
      .Case([&](gpu::RotateOp rotation) { return lowerRotation(b, rotation); })
      .Case([&](gpu::SubgroupBroadcastOp broadcast) {
        // Warp ops run with all lanes, so the first active one is the first.
        Value lane = broadcast.getLane() ? broadcast.getLane() : b.i32(0);
        return Values{
            ShuffleOp::create(b, ShuffleMode::Index, broadcast.getSrc(), lane)};
      })
      .Case(
          [&](gpu::SubgroupReduceOp sum) { return Values{reduceWarp(b, sum)}; })
      .Case([&](gpu::AllReduceOp sum) { return lowerAllReduce(b, sum); })
      .Case([&](gpu::PrintfOp print) {
        PrintfOp::create(b, dropLengths(print.getFormat()), print.getArgs());
        return Values();
      })
      .Case([&](cf::AssertOp assertion) {
        AssertOp::create(b, assertion.getArg(), assertion.getMsg());
        return Values();
      })
      .Default([&](Operation *) { return lowerId(b, op); });
}

LogicalResult lowerThreadOps(Operation *function) {
  return expandOps(function, lowerThreadOp);
}

} // namespace sarek::import
