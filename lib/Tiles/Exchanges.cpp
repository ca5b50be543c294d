// Transposes, reductions and products, which pass elements between threads.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Tiles/Expander.h"

#include <numeric>

namespace sarek::tiles {

/// The scratch array holds nothing narrower, since not every device can store
/// part of a word.
static constexpr int64_t kWordBytes = 4;

bool mayExchange(Operation *op, const ThreadGrid &grid) {
  if (auto reduce = dyn_cast<TileReduceOp>(op))
    return grid.warps[reduce.getAxis()] > 1 || grid.getWarpSize() != kWarpSize;
  return isa<TileTransposeOp, TileWriteOp>(op) ||
         (isa<TileMatmulOp>(op) && !op->hasAttr(kTensorCoresAttribute));
}

void Expander::reserveScratch(int64_t bytes) {
  scratchBytes = std::max(scratchBytes, scratchStart + bytes);
}

int64_t Expander::countPerExchange(int64_t count, int64_t bytes) const {
  // What another use has made room for is free.
  int64_t room = std::min(scratchLimit - scratchStart,
                          std::max(usualScratch, scratchBytes - scratchStart));
  if (count * bytes <= room)
    return count;
  return llvm::bit_floor<uint64_t>(std::max<int64_t>(room / bytes, 1));
}

/// How many registers of a row one access to `slab` can take.
static int64_t getWidth(const Share &share, const Slab &slab, int64_t bytes) {
  if (slab.strides[1] != bytes)
    return 1;
  int64_t width = std::min(share.layout[1].run, kArrayAlignment / bytes);
  for (int64_t number :
       {share.layout[1].extent, slab.start / bytes, slab.strides[0] / bytes,
        slab.axis * slab.begin, slab.axis * slab.end})
    width = std::gcd(width, number);
  return width;
}

void Expander::visitSlab(const Share &share, const Slab &slab, int64_t width,
                         bool writes, RunVisitor visit) {
  auto locate = [&](unsigned axis, Value number) {
    const AxisLayout &layout = share.layout[axis];
    if (layout.extent == 1 && !writes)
      return std::tuple(b.i1(true), b.i32(0), b.i32(0));
    int64_t begin = axis == slab.axis ? slab.begin : 0;
    int64_t end = axis == slab.axis ? slab.end : layout.extent;
    return std::tuple(
        isWithin(layout, number, begin, end),
        b.mul(getFirst(layout), slab.strides[axis]),
        b.mul(b.add(getOffset(layout, number), -begin), slab.strides[axis]));
  };
  forEach(share.layout[0].countRegisters(), 1, [&](Value row) {
    auto [hasRow, firstRow, rowOffset] = locate(0, row);
    if (getConstant(hasRow) == 0)
      return;
    forEach(share.layout[1].countRegisters(), width, [&](Value column) {
      auto [hasColumn, firstColumn, columnOffset] = locate(1, column);
      Value offset = b.add(b.add(rowOffset, columnOffset), slab.start);
      if (getConstant(hasColumn) != 0)
        visit(row, column,
              locateInScratch(b.add(firstRow, firstColumn), offset),
              b.bitAnd(hasRow, hasColumn));
    });
  });
}

Value Expander::locateInScratch(Value own, Value offset) {
  return b.add(b.widen(own),
               b.createOrFold<arith::ExtSIOp>(b.getI64Type(), offset));
}

void Expander::stage(const Share &share, const Slab &slab, int64_t bytes,
                     function_ref<Value(Value)> convert) {
  int64_t width = getWidth(share, slab, bytes);
  visitSlab(share, slab, width, /*writes=*/true,
            [&](Value row, Value column, Value index, Value isInside) {
              b.ifThen(isInside, [&] {
                Values run;
                for (int64_t position = 0; position < width; ++position)
                  run.push_back(
                      convert(get(share, row, b.add(column, position))));
                storeRun(run, scratch, index);
              });
            });
}

void Expander::rearrange(const Share &from, Share &to, bool transposes) {
  int64_t bytes = std::max(getByteSize(from.type), kWordBytes);
  bool isNarrow = bytes != getByteSize(from.type);
  Type stored = isNarrow ? b.getI32Type() : from.type;
  std::array shape{from.layout[0].extent, from.layout[1].extent};
  // The padding spreads a column over the banks, and keeps wide runs aligned.
  int64_t padding = transposes ? 1 : 4;
  unsigned axis = shape[1] > 16 * shape[0] ? 1 : 0;
  int64_t count = countPerExchange(
      shape[axis], bytes * (axis == 0 ? shape[1] + padding : 2 * shape[0]));
  int64_t pitch = bytes * ((axis == 0 ? shape[1] : count) + padding);
  reserveScratch(pitch * (axis == 0 ? count : shape[0]));
  for (int64_t begin = 0; begin < shape[axis]; begin += count) {
    Slab slab{axis,
              begin,
              std::min(begin + count, shape[axis]),
              scratchStart,
              {pitch, bytes}};
    BarrierOp::create(b);
    stage(from, slab, bytes,
          [&](Value element) { return isNarrow ? pack(b, element) : element; });
    BarrierOp::create(b);
    if (transposes)
      slab = {1 - axis, slab.begin, slab.end, slab.start, {bytes, pitch}};
    int64_t width = getWidth(to, slab, bytes);
    visitSlab(to, slab, width, /*writes=*/false,
              [&](Value row, Value column, Value index, Value isInside) {
                auto fetch = [&] {
                  Values run = loadRun(stored, width, scratch, index);
                  for (Value &value : run)
                    value = isNarrow ? unpack(value, to.type, 0) : value;
                  return run;
                };
                auto keep = [&] {
                  Values run;
                  for (int64_t position = 0; position < width; ++position)
                    run.push_back(get(to, row, b.add(column, position)));
                  return run;
                };
                for (auto [position, value] :
                     llvm::enumerate(b.ifElse(isInside, fetch, keep)))
                  set(to, row, b.add(column, position), value);
              });
  }
  for (Value &padded : to.registers)
    padded = padded ? padded : b.undef(to.type);
}

/// The number that changes nothing when it is combined with another.
static Value getIdentity(Emitter &b, Combiner combiner, Type type) {
  if (isa<FloatType>(type)) {
    double number = combiner == Combiner::Add   ? -0.0
                    : combiner == Combiner::Mul ? 1
                                                : std::nan("");
    return arith::ConstantOp::create(b, b.getFloatAttr(type, number));
  }
  switch (combiner) {
  case Combiner::Min:
    return b.constant(type, APInt::getSignedMaxValue(getBitWidth(type)));
  case Combiner::Max:
    return b.constant(type, APInt::getSignedMinValue(getBitWidth(type)));
  case Combiner::UMin:
  case Combiner::And:
    return b.constant(type, -1);
  default:
    return b.constant(type, combiner == Combiner::Mul ? 1 : 0);
  }
}

/// Combines each register with those of `count` threads whose ids are `step`
/// apart. This thread is number `place` among them.
void Expander::combineThrough(Share &totals, Combiner combiner, Value place,
                              int64_t count, int64_t step) {
  if (count == 1)
    return;
  int64_t bytes = getByteSize(totals.type);
  int64_t slice = bytes * grid.countThreads(), all = totals.countRegisters();
  int64_t batch = countPerExchange(all, slice);
  while (all % batch != 0)
    --batch;
  reserveScratch(batch * slice);
  bool isRow = totals.layout[0].countRegisters() == 1;
  Value zero = b.i32(0), leader = b.sub(thread, b.mul(place, step));
  auto locate = [&](Value owner, Value number) {
    return locateInScratch(b.mul(owner, bytes),
                           b.add(b.mul(number, slice), scratchStart));
  };
  forEach(all, batch, [&](Value first) {
    BarrierOp::create(b);
    forEach(batch, 1, [&](Value number) {
      Value own = b.add(first, number);
      b.store(get(totals, isRow ? zero : own, isRow ? own : zero), scratch,
              locate(thread, number));
    });
    BarrierOp::create(b);
    forEach(batch, 1, [&](Value number) {
      auto fetch = [&](Value owner) -> Value {
        return LoadOp::create(b, totals.type, scratch, locate(owner, number));
      };
      Values total = b.forLoop(
          b.i32(1), b.i32(count), b.i32(1), fetch(leader),
          [&](Value other, ValueRange sum) {
            return Values{b.combine(combiner, sum[0],
                                    fetch(b.add(leader, b.mul(other, step))))};
          });
      Value own = b.add(first, number);
      set(totals, isRow ? zero : own, isRow ? own : zero, total[0]);
    });
  });
}

void Expander::reduce(TileReduceOp op) {
  Share input = getShare(op.getValue()), totals = describe(op);
  unsigned axis = op.getAxis();
  const AxisLayout &along = input.layout[axis];
  Combiner combiner = op.getCombiner();
  Value identity = getIdentity(b, combiner, input.type);
  bool shuffles = grid.getWarpSize() == kWarpSize;
  forEach(totals, [&](Value row, Value column) {
    auto take = [&](Value number) {
      return b.createOrFold<arith::SelectOp>(
          isWithin(along, number, 0, along.extent),
          get(input, axis == 0 ? number : row, axis == 0 ? column : number),
          identity);
    };
    Values terms;
    if (usesRegisters)
      forEach(along.countRegisters(), 1,
              [&](Value number) { terms.push_back(take(number)); });
    else
      terms =
          b.forLoop(b.i32(0), b.i32(along.countRegisters()), b.i32(1), identity,
                    [&](Value number, ValueRange sum) {
                      return Values{b.combine(combiner, sum[0], take(number))};
                    });
    // A tree has shorter chains of dependent instructions than a loop.
    for (size_t next = 0; next + 1 < terms.size(); next += 2)
      terms.push_back(b.combine(combiner, terms[next], terms[next + 1]));
    Value total = terms.back();
    for (int64_t lanes = 1; shuffles && lanes < along.lanes; lanes *= 2)
      total = b.combine(combiner, total,
                        ShuffleOp::create(b, ShuffleMode::Xor, total,
                                          b.i32(lanes * along.laneStep)));
    set(totals, row, column, total);
  });
  if (!shuffles)
    combineThrough(totals, combiner, getLane(along), along.lanes,
                   along.laneStep);
  combineThrough(totals, combiner, getUnit(along), along.units, along.unitStep);
  shares[op] = totals;
}

static Value widenFactor(Emitter &b, Value element, Type declared, Type sum) {
  if (!isa<FloatType>(sum))
    return b.resize(element, sum, !declared.isUnsignedInteger());
  return declared == sum ? element : arith::ExtFOp::create(b, sum, element);
}

/// Both factors pass through the scratch array a few steps of the sum at a
/// time, and each step adds the outer product of a thread's rows and columns.
void Expander::multiply(TileMatmulOp op) {
  std::array factors{getShare(op.getLhs()), getShare(op.getRhs())};
  Share sums = describe(op), before = getShare(op.getTotal());
  if (usesRegisters || sums.array != before.array)
    forEach(sums, [&](Value row, Value column) {
      set(sums, row, column, get(before, row, column));
    });
  int64_t bytes = getByteSize(sums.type);
  std::array<int64_t, 2> pitches{};
  for (unsigned side : {0, 1})
    pitches[side] =
        bytes * (llvm::alignTo(sums.layout[side].getPaddedExtent(), 4) + 4);
  int64_t depth = op.getRhs().getType().getRows();
  int64_t count = countPerExchange(depth, pitches[0] + pitches[1]);
  std::array starts{scratchStart, scratchStart + count * pitches[0]};
  reserveScratch(count * (pitches[0] + pitches[1]));

  auto fetch = [&](unsigned side, Value step, Value number, int64_t width) {
    const AxisLayout &axis = sums.layout[side];
    Value own = axis.extent == 1 ? b.i32(0) : b.mul(getFirst(axis), bytes);
    return loadRun(sums.type, width, scratch,
                   locateInScratch(b.add(own, b.mul(step, pitches[side])),
                                   b.add(b.mul(getOffset(axis, number), bytes),
                                         starts[side])));
  };
  auto addProduct = [&](Value row, Value column, Value x, Value y) {
    Value sum = get(sums, row, column);
    // A driver for the CPU may have to emulate a fused multiply-add.
    set(sums, row, column,
        isGpu && isa<FloatType>(sums.type)
            ? math::FmaOp::create(b, x, y, sum)
            : b.combine(Combiner::Add, b.combine(Combiner::Mul, x, y), sum));
  };
  std::array<int64_t, 2> widths{};
  for (unsigned side : {0, 1})
    widths[side] = std::min(sums.layout[side].run, kArrayAlignment / bytes);
  auto addStep = [&](Value step) {
    forEach(sums.layout[0].countRegisters(), widths[0], [&](Value row) {
      Values left = fetch(0, step, row, widths[0]);
      forEach(sums.layout[1].countRegisters(), widths[1], [&](Value column) {
        Values right = fetch(1, step, column, widths[1]);
        for (auto [down, x] : llvm::enumerate(left))
          for (auto [across, y] : llvm::enumerate(right))
            addProduct(b.add(row, down), b.add(column, across), x, y);
      });
    });
  };

  for (int64_t begin = 0; begin < depth; begin += count) {
    int64_t end = std::min(begin + count, depth);
    BarrierOp::create(b);
    for (unsigned side : {0, 1}) {
      unsigned axis = factors[side].isTransposed ? side : 1 - side;
      Slab slab{axis, begin, end, starts[side], {bytes, bytes}};
      slab.strides[axis] = pitches[side];
      Type declared = getTileType(op->getOperand(side)).getElement();
      stage(factors[side], slab, bytes, [&](Value element) {
        return widenFactor(b, element, declared, sums.type);
      });
    }
    BarrierOp::create(b);
    if (end == depth)
      startDelayedReads();
    repeat(end - begin, sums, addStep);
    if (usesRegisters && isGpu)
      std::prev(b.getInsertionPoint())
          ->setAttr(SarekDialect::kUnroll,
                    b.getI64IntegerAttr(std::gcd(end - begin, 8)));
  }
  shares[op] = sums;
  explain(op) << "this product does not use tensor cores, as the device has "
                 "none for its type, its shape or this block";
}

} // namespace sarek::tiles
