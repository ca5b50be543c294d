// Fetches the memory of the next tiles while a product keeps the core busy.
//
// The rows of a tile are too short for the hardware's prefetcher. The fetches
// are spread evenly over the product, since a core can wait for only a few
// lines at once.

#include "TileCode.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Optimize/Recompute.h"
#include "sarek/Tiles/Ahead.h"

namespace sarek::tiles {

/// The bits after the point of a fixed-point number.
static constexpr int64_t kFractionBits = 32;
/// More than this would take the product's own time.
static constexpr int64_t kMaxPrefetchesPerStep = 4;
static constexpr size_t kMaxSources = 4;

/// The reads and writes of the kernel's arguments from `first` on, up to the
/// next product. The flag says whether there is none.
static std::pair<SmallVector<Operation *>, bool>
findAccesses(Operation *first) {
  SmallVector<Operation *> accesses;
  for (Operation *op = first; op; op = op->getNextNode()) {
    if (containsOp<TileMatmulOp>(op))
      return {accesses, false};
    if (isa<TileReadOp, TileWriteOp>(op) && isa<BlockArgument>(getBuffer(op)))
      accesses.push_back(op);
  }
  return {accesses, true};
}

Prefetcher::Prefetcher(Emitter &b, TileMatmulOp product, Value steps,
                       int64_t mostSteps)
    : steps(steps), mostSteps(mostSteps) {
  auto loop = dyn_cast<scf::ForOp>(product->getParentOp());
  if (!addLaterAccesses(b, product, b.i1(true)) || !loop)
    return;
  Value end = loop.getUpperBound(), counter = loop.getInductionVar();
  Value isLast = b.compare(Predicate::ule, b.sub(end, counter), loop.getStep());
  for (Operation *op : findAccesses(&loop.getBody()->front()).first)
    if (auto read = dyn_cast<TileReadOp>(op); read && findCountedLoop(read)) {
      Value next = b.add(getTrip(b, loop), 1);
      TileWindow window = findWindowOnTrip(b, read, next).first;
      window.valid = b.bitNot(isLast);
      addSource(b, window, read.getType());
    }
  addLaterAccesses(b, loop, isLast);
}

bool Prefetcher::addLaterAccesses(Emitter &b, Operation *op, Value isDue) {
  auto isGiven = [&](Value value) {
    Operation *source = value.getDefiningOp();
    return !source || source->getBlock() != op->getBlock() ||
           source->isBeforeInBlock(op);
  };
  auto [accesses, reachesEnd] = findAccesses(op->getNextNode());
  IRMapping copies;
  for (Operation *access : accesses) {
    // A prefetch is harmless even if a check of the view has failed.
    TileWindow window = TileWindow::of(access);
    window.valid = isDue;
    Values numbers = window.getOperands();
    if (!llvm::all_of(numbers, [&](Value number) {
          return canRecompute(number, isGiven);
        }))
      continue;
    for (Value &number : numbers)
      number = recompute(b, number, copies, isGiven);
    auto write = dyn_cast<TileWriteOp>(access);
    addSource(
        b, TileWindow::of(numbers),
        getTileType(write ? Value(write.getValue()) : access->getResult(0)));
  }
  return reachesEnd;
}

void Prefetcher::addSource(Emitter &b, const TileWindow &window,
                           TileType type) {
  if (sources.size() == kMaxSources)
    return;
  int64_t line = kLineBytes / getElementBytes(window.buffer);
  // A run that does not start a line ends in a further one.
  auto countLines = [&](unsigned axis) {
    return llvm::divideCeilSigned(type.getSize(axis) - 1, line) + 1;
  };
  Value byRows = b.compare(Predicate::eq, window.strides[1], 1);
  // `get` takes the axis along which the runs lie.
  auto choose = [&](function_ref<Value(unsigned)> get) {
    Value ofRows = get(1), ofColumns = get(0);
    return b.createOrFold<arith::SelectOp>(byRows, ofRows, ofColumns);
  };
  unsigned usual = getConstant(byRows) == 0 || type.getColumns() == 1 ? 0 : 1;
  int64_t perStep = llvm::divideCeilSigned(
      countLines(usual) * type.getSize(1 - usual), mostSteps);
  perStep = std::min(perStep, kMaxPrefetchesPerStep);

  Rectangle inside(b, window, type);
  Value first = inside.first, isEmpty = b.i1(false);
  Pair counts;
  for (unsigned axis : {0, 1}) {
    first = b.add(first, b.mul(inside.begin[axis], window.strides[axis]));
    counts[axis] = b.sub(inside.end[axis], inside.begin[axis]);
    isEmpty = b.bitOr(isEmpty, b.compare(Predicate::eq, counts[axis], 0));
  }
  Value lines = choose(
      [&](unsigned axis) { return b.mul(counts[1 - axis], countLines(axis)); });
  constexpr int64_t kOne = int64_t{1} << kFractionBits;
  Value prefetches = b.combine(Combiner::Max, b.mul(steps, perStep), b.i64(1));
  Value pace = arith::DivUIOp::create(b, b.mul(lines, kOne), prefetches);
  pace = b.combine(Combiner::Min, pace, b.i64(kOne));
  Value runsPerLine = choose([&](unsigned axis) {
    return b.i64(llvm::divideCeilSigned(kOne, countLines(axis)));
  });
  Value gap = choose([&](unsigned axis) {
    return b.add(window.strides[1 - axis], -countLines(axis) * line);
  });
  // An address without a page would cost a walk of the page tables each time.
  Value zero = b.i64(0);
  first = b.select(isEmpty, zero, first);
  sources.push_back({window.buffer, first, b.select(isEmpty, zero, pace),
                     runsPerLine, gap, perStep});
}

void Prefetcher::emitStep(Emitter &b, Value step) const {
  auto scale = [&](Value count, Value factor) -> Value {
    Value product = b.mul(count, factor);
    return arith::ShRUIOp::create(b, product, b.i64(kFractionBits));
  };
  for (const Source &source : sources)
    for (int64_t i = 0; i < source.prefetchesPerStep; ++i) {
      Value line = scale(b.add(b.mul(step, source.prefetchesPerStep), i),
                         source.linesPerPrefetch);
      Value gaps = b.mul(scale(line, source.runsPerLine), source.gap);
      Value within = b.mul(line, kLineBytes / getElementBytes(source.buffer));
      Value index = b.add(b.add(source.first, within), gaps);
      // The lines go to the second cache, as the product needs the first.
      memref::PrefetchOp::create(
          b, source.buffer, b.resize(index, b.getIndexType(), true),
          /*isWrite=*/false, /*localityHint=*/2, /*isDataCache=*/true);
    }
}

} // namespace sarek::tiles
