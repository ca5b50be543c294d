// Prefetches what the hardware's own prefetcher misses. That stops at the end
// of each page. It follows neither a gang that reads a few lines and then
// jumps, nor a block that reads in a burst and then computes between barriers,
// nor the rows of many threads at once.

#include "Vectorizer.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"

namespace sarek {

static constexpr int64_t kTripsAhead = 4;
static constexpr int64_t kBlocksAhead = 2;
static constexpr int64_t kRowBytesAhead = 1024, kStreamBytesAhead = 4096;
/// A longer row would push the present one out of the first cache.
static constexpr int64_t kMaxRowBytes = 8 << 10;

/// A step of fewer elements stays within what the hardware prefetches.
static constexpr int64_t kMinFarStep = 1024;

/// What each trip adds to `index`, as an i64; null if that is not known. The
/// trips of a kernel are its blocks in x.
Value Vectorizer::getStepOf(Value index, Operation *loop, int part) {
  Polynomial step;
  for (auto [value, factor] : indices.getSummands(indices.getLowWord(index))) {
    if (isa<KernelOp>(loop)) {
      if (matchId(value.getDefiningOp()) == Atom::id(Atom::BlockId, 0))
        step = step + Polynomial(factor);
    } else if (value.getParentBlock()->getParentOp() == loop) {
      step = step +
             indices.getStep(value).value_or(Polynomial()) * Polynomial(factor);
    }
  }
  auto summands = indices.getSummands(step.wrap(32));
  // A size of the launch counts as fixed even if the loop asks for it anew, but
  // that op may come after the load.
  auto isInLoop = [&](Value value) {
    return loop->isAncestor(value.getParentBlock()->getParentOp());
  };
  if (step == Polynomial() ||
      llvm::any_of(llvm::make_first_range(summands), isInLoop))
    return {};
  Value sum = b.i32(step.getOffset());
  for (auto [value, factor] : summands)
    sum = b.add(b.mul(b.resize(get(value)[part], b.getI32Type(), true), factor),
                sum);
  return b.widen(sum);
}

void Vectorizer::emitPrefetch(Operation *access, Value index) {
  memref::PrefetchOp::create(b, getBuffer(access),
                             b.resize(index, b.getIndexType(), true),
                             /*isWrite=*/isa<StoreOp>(access),
                             /*localityHint=*/3, /*isDataCache=*/true);
}

/// The distance to what the next row of threads accesses, if that is near.
static std::optional<int64_t> findNextRow(Operation *access) {
  Ranges ranges(access->getParentOfType<KernelOp>());
  int64_t pitch = IndexAnalysis(ranges)
                      .getLowWord(getIndexOperand(access).get())
                      .getCoefficient(Atom::id(Atom::ThreadId, 1))
                      .getConstant()
                      .value_or(0);
  int64_t bytes = pitch * getElementBytes(getBuffer(access));
  if (bytes < kLineBytes || bytes > kMaxRowBytes)
    return std::nullopt;
  return pitch;
}

void Vectorizer::prefetch(Operation *access, int part) {
  Value buffer = getBuffer(access), index = getIndexOperand(access).get();
  if (!isa<BlockArgument>(buffer))
    return;
  auto emitAhead = [&](Value step, int64_t trips) {
    emitPrefetch(access, b.add(get(index)[part], b.mul(step, trips)));
  };
  auto threads = access->getParentOfType<ThreadsOp>();
  auto kernel = access->getParentOfType<KernelOp>();
  Operation *loop = access->getParentOfType<LoopLikeOpInterface>();
  bool isOwnLoop = loop && threads->isAncestor(loop);
  // Rows of threads that walk down a column together find it in the cache.
  if (isOwnLoop && gang.parts > 1 && gang.axis != Axis::X)
    return;
  Value step = loop ? getStepOf(index, loop, part) : Value();
  bool isFar = step && getConstant(step).value_or(kMinFarStep) >= kMinFarStep;
  if (step && !isFar && isOwnLoop)
    if (std::optional<int64_t> pitch = findNextRow(access))
      return emitAhead(b.i64(*pitch), 1);
  bool creeps = isOwnLoop && step && !isFar && getConstant(step) > 0;
  if ((!loop || creeps) && shapes.leadsStream(access))
    return emitAhead(b.i64(kStreamBytesAhead / getElementBytes(buffer)), 1);
  if (isa<StoreOp>(access))
    return;
  if (isFar)
    return emitAhead(step, kTripsAhead);
  // A block that moves by less than a line finds it loaded by the one before,
  // and joined blocks read runs that are long enough.
  if (!kernel->hasAttr(kMergedAttribute) && containsOp<SharedOp>(kernel) &&
      (step = getStepOf(index, kernel, part)) &&
      getConstant(step).value_or(kLineBytes) * getElementBytes(buffer) >=
          kLineBytes)
    emitAhead(step, kBlocksAhead);
}

void Vectorizer::prefetchRecords(const Record &record, Value first) {
  int64_t bytes = getElementBytes(getBuffer(record.leader));
  if (record.leader->getParentOfType<LoopLikeOpInterface>() ||
      llvm::none_of(record.fields, [&](Operation *field) {
        return shapes.leadsStream(field);
      }))
    return;
  int64_t length = std::ssize(record.fields) * gang.lanes *
                   getAccessUnit(record.leader) * bytes;
  for (int64_t line = 0; line < length; line += kLineBytes)
    emitPrefetch(record.leader,
                 b.add(first, (kStreamBytesAhead + line) / bytes));
}

void Vectorizer::prefetchRow(const Record &record, Value row) {
  Value buffer = getBuffer(record.leader);
  int64_t bytes = getElementBytes(buffer);
  if (record.leader->getParentOfType<scf::ForOp>() &&
      std::ssize(record.fields) * bytes >= kLineBytes &&
      countElements(buffer).value_or(0) * bytes >= kMinUncachedBytes)
    emitPrefetch(record.leader, b.add(row, kRowBytesAhead / bytes));
}

} // namespace sarek
