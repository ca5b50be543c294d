// A thread's place in the launch, what threads do together, and printing.

#include "Decoder.h"
#include "Product.h"
#include "sarek/Dialect/PrintFormat.h"

namespace sarek::interpreter {

using IdRule = Bits (*)(const Thread &, unsigned axis);

static Bits getGlobalId(const Thread &thread, unsigned axis) {
  const Machine &machine = thread.machine;
  return Bits(machine.blockId[axis]) * machine.launch.block[axis] +
         thread.id[axis];
}

static IdRule getIdRule(Operation *op) {
  if (isa<ThreadIdOp>(op))
    return [](const Thread &t, unsigned axis) -> Bits { return t.id[axis]; };
  if (isa<BlockIdOp>(op))
    return [](const Thread &t, unsigned axis) -> Bits {
      return t.machine.blockId[axis];
    };
  if (isa<BlockDimOp>(op))
    return [](const Thread &t, unsigned axis) -> Bits {
      return t.machine.launch.block[axis];
    };
  if (isa<GridDimOp>(op))
    return [](const Thread &t, unsigned axis) -> Bits {
      return t.machine.launch.grid[axis];
    };
  if (isa<LaneIdOp>(op))
    return
        [](const Thread &t, unsigned) -> Bits { return t.number % kWarpSize; };
  if (isa<WarpIdOp>(op))
    return
        [](const Thread &t, unsigned) -> Bits { return t.number / kWarpSize; };
  if (isa<WarpSizeOp>(op))
    return [](const Thread &, unsigned) -> Bits { return kWarpSize; };
  return isa<GlobalIdOp>(op) ? getGlobalId : nullptr;
}

static void emitId(Decoder &decoder, Operation *op, IdRule rule) {
  auto axis = op->getAttrOfType<AxisAttr>("axis");
  decoder.emit([rule, axis = axis ? unsigned(axis.getValue()) : 0,
                result = decoder[op->getResult(0)]](Thread &thread) {
    thread[result] = rule(thread, axis);
  });
}

/// Holds a value for each thread that meets.
using Values = SmallVector<Bits, kWarpSize>;

/// `compute` turns the threads' first operands into their results.
template <typename Compute>
static void emitExchange(Decoder &decoder, Operation *op, Meeting::Kind kind,
                         Compute compute) {
  decoder.emitMeeting(kind, [compute, operand = decoder[op->getOperand(0)],
                             result = decoder[op->getResult(0)]](
                                MutableArrayRef<Thread> threads) {
    Values values;
    for (Thread &thread : threads)
      values.push_back(thread[operand]);
    compute(values, threads);
    for (auto [thread, value] : llvm::zip(threads, values))
      thread[result] = value;
  });
}

using Fold = void (*)(Values &, Combiner, Number);

static void reduce(Values &values, Combiner combiner, Number type) {
  for (size_t d = kMaxBlockThreads / 2; d > 0; d /= 2)
    for (size_t t = 0; t < d && t + d < values.size(); ++t)
      values[t] = combine(combiner, type, values[t], values[t + d]);
  llvm::fill(values, Bits(values.front()));
}

static void scanBlock(Values &values, Combiner combiner, Number type) {
  for (size_t d = 1; d < values.size(); d *= 2)
    for (size_t t = values.size() - 1; t >= d; --t)
      values[t] = combine(combiner, type, values[t - d], values[t]);
}

static void emitFold(Decoder &decoder, Operation *op, Meeting::Kind kind,
                     Combiner combiner, Fold fold) {
  Number type = decoder.numberOf(op->getResult(0));
  emitExchange(decoder, op, kind, [=](Values &values, MutableArrayRef<Thread>) {
    fold(values, combiner, type);
  });
}

/// A source outside the warp comes out as at least the warp's size.
static Bits getSourceLane(ShuffleMode mode, Bits lane, Bits n) {
  if (mode == ShuffleMode::Index)
    return n;
  if (mode == ShuffleMode::Xor)
    return lane ^ n;
  return mode == ShuffleMode::Up ? lane - n : lane + n;
}

static void emitShuffle(Decoder &decoder, ShuffleOp op) {
  emitExchange(decoder, op, Meeting::WarpExchange,
               [mode = op.getMode(), n = decoder[op.getLane()]](
                   Values &values, MutableArrayRef<Thread> warp) {
                 Values before = values;
                 for (auto [lane, thread] : llvm::enumerate(warp)) {
                   Bits source =
                       getSourceLane(mode, lane, thread[n] % kWarpSize);
                   if (source < warp.size())
                     values[lane] = before[source];
                 }
               });
}

static void emitBallot(Decoder &decoder, BallotOp op) {
  emitExchange(decoder, op, Meeting::WarpExchange,
               [](Values &values, MutableArrayRef<Thread>) {
                 Bits lanes = 0;
                 for (auto [lane, value] : llvm::enumerate(values))
                   lanes |= value << lane;
                 llvm::fill(values, lanes);
               });
}

static void emitWarpMatmul(Decoder &decoder, WarpMatmulOp op) {
  static constexpr size_t kRows = 16, kColumns = 8, kDepth = 16;
  // These find a lane's `i`th element in a matrix that lies row by row.
  auto inRows = [](size_t lane, size_t i, size_t width) {
    return (lane / 4 + i / 2 % 2 * 8) * width + lane % 4 * 2 + i % 2 +
           i / 4 * 8;
  };
  auto inColumns = [](size_t lane, size_t i) {
    return (lane % 4 * 2 + i % 2 + i / 2 * 8) * kColumns + lane / 4;
  };
  Number factor = decoder.numberOf(op.getLhs()[0]);
  Product product{factor, factor, decoder.numberOf(op.getResult(0)), kDepth};
  Registers lhs = decoder.getFirsts(op.getLhs()),
            rhs = decoder.getFirsts(op.getRhs()),
            total = decoder.getFirsts(op.getTotal()),
            results = decoder.getFirsts(op.getResults());
  decoder.emitMeeting(Meeting::WarpExchange, [=](MutableArrayRef<Thread> warp) {
    if (warp.size() != kWarpSize)
      return warp[0].machine.abort(
          warp[0], "'sarek.warp_matmul' needs a whole warp, but this one has " +
                       Twine(warp.size()) + " threads");
    Elements a(kRows * kDepth), b(kDepth * kColumns), sums(kRows * kColumns);
    for (auto [lane, thread] : llvm::enumerate(warp)) {
      for (auto [i, input] : llvm::enumerate(lhs))
        a[inRows(lane, i, kDepth)] = thread[input];
      for (auto [i, input] : llvm::enumerate(rhs))
        b[inColumns(lane, i)] = thread[input];
      for (auto [i, input] : llvm::enumerate(total))
        sums[inRows(lane, i, kColumns)] = thread[input];
    }
    product.accumulate(a, b, sums);
    for (auto [lane, thread] : llvm::enumerate(warp))
      for (auto [i, result] : llvm::enumerate(results))
        thread[result] = sums[inRows(lane, i, kColumns)];
  });
}

static void emitFence(Decoder &decoder, Scope scope) {
  decoder.emit([scope](Thread &thread) {
    thread.machine.ordering.passFence(thread.number, scope);
  });
}

static void emitAssumeUniform(Decoder &decoder, AssumeUniformOp op) {
  decoder.emit([place = decoder.makePlace(), type = decoder.typeOf(op),
                value = decoder[op.getValue()],
                result = decoder[op]](Thread &thread) {
    thread.machine.checkUniform(thread, place, type, thread[value]);
    thread[result] = thread[value];
  });
}

static void emitPrintf(Decoder &decoder, PrintfOp op) {
  SmallVector<char> letters = *getConversions(op.getFormat());
  SmallVector<std::pair<Register, Number>> fields;
  for (auto [letter, value] : llvm::zip(letters, op.getValues())) {
    Number type = decoder.numberOf(value);
    bool isSigned = isSignedConversion(letter) && type.width > 1;
    fields.emplace_back(decoder[value], type.with(isSigned ? Number::Signed
                                                           : Number::Unsigned));
  }
  decoder.emit([fields, format = op.getFormat()](Thread &thread) {
    SmallVector<Bits> values;
    for (auto [field, type] : fields)
      values.push_back(
          convert(type, type.isFloat() ? kF64 : kI64, thread[field]));
    if (const auto &print = thread.machine.launch.print)
      print(format, values);
  });
}

bool decodeThreadOp(Decoder &decoder, Operation *op) {
  if (IdRule rule = getIdRule(op))
    emitId(decoder, op, rule);
  else if (isa<BarrierOp>(op))
    decoder.emitMeeting(Meeting::Barrier);
  else if (isa<WarpBarrierOp>(op))
    decoder.emitMeeting(Meeting::WarpBarrier);
  else if (auto total = dyn_cast<BlockReduceOp>(op))
    emitFold(decoder, op, Meeting::Barrier, total.getCombiner(), reduce);
  else if (auto scan = dyn_cast<BlockScanOp>(op))
    emitFold(decoder, op, Meeting::Barrier, scan.getCombiner(), scanBlock);
  else if (auto fold = dyn_cast<WarpReduceOp>(op))
    emitFold(decoder, op, Meeting::WarpExchange, fold.getCombiner(), reduce);
  else if (auto vote = dyn_cast<VoteOp>(op))
    emitFold(decoder, op, Meeting::WarpExchange,
             vote.getKind() == VoteKind::Any ? Combiner::Or : Combiner::And,
             reduce);
  else if (auto shuffle = dyn_cast<ShuffleOp>(op))
    emitShuffle(decoder, shuffle);
  else if (auto ballot = dyn_cast<BallotOp>(op))
    emitBallot(decoder, ballot);
  else if (auto matmul = dyn_cast<WarpMatmulOp>(op))
    emitWarpMatmul(decoder, matmul);
  else if (auto fence = dyn_cast<FenceOp>(op))
    emitFence(decoder, fence.getScope());
  else if (auto promise = dyn_cast<AssumeUniformOp>(op))
    emitAssumeUniform(decoder, promise);
  else if (auto print = dyn_cast<PrintfOp>(op))
    emitPrintf(decoder, print);
  else
    return false;
  return true;
}

} // namespace sarek::interpreter
