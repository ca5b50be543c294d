// Gives accesses a common 32-bit base, and joins neighbours into wide ones.

#include "Support.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {
#define GEN_PASS_DEF_COMBINEACCESSESPASS
#include "sarek/Optimize/Passes.h.inc"

/// Drivers do not move loads past atomics. This many are started together.
static constexpr size_t kLoadsInFlight = 8;

static unsigned getDepth(Value value) {
  unsigned depth = 0;
  for (Region *region = value.getParentRegion(); region;
       region = region->getParentRegion())
    ++depth;
  return depth;
}

namespace {

struct Access {
  Operation *op;
  ElementSpan span;
  /// The position of the op in its block.
  size_t position;
};

/// Loads, or stores, from one base, that may be done in any order.
using Batch = SmallVector<Access>;

class AccessCombiner {
public:
  AccessCombiner(KernelOp kernel, Ranges &ranges)
      : kernel(kernel), b(kernel), indices(ranges, IndexAnalysis::Linear),
        invariant(findInvariantBuffers(kernel)) {}

  /// Returns the number of wide accesses that it has made.
  int64_t run() {
    SmallVector<Block *> blocks;
    kernel.walk([&](Block *block) { blocks.push_back(block); });
    // The indices are analyzed first: they must not name a value that is made
    // later, or further down, than the access that they describe.
    SmallVector<std::pair<Batch, bool>> batches;
    for (Block *block : blocks)
      for (Batch &batch : findBatches(*block))
        batches.emplace_back(std::move(batch),
                             !block->getOps<AtomicOp>().empty());
    for (auto &[batch, hasAtomics] : batches)
      emit(batch, hasAtomics);
    for (auto [old, value] : loaded)
      old.replaceAllUsesWith(value);
    for (Operation *op : dead)
      op->erase();
    // Inner blocks come first, and so users before what they use.
    for (Block *block : blocks)
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
        if (op.getNumRegions() == 0 && isOpTriviallyDead(&op))
          op.erase();
    if (wide != 0)
      explain(kernel) << wide << " accesses move several elements at once";
    return wide;
  }

private:
  SmallVector<Batch> findBatches(Block &block) {
    SmallVector<Batch> open, closed;
    auto close = [&](function_ref<bool(const Batch &)> ends) {
      auto first =
          std::partition(open.begin(), open.end(), [&](const Batch &batch) {
            return invariant.contains(batch.front().span.buffer) ||
                   !ends(batch);
          });
      std::move(first, open.end(), std::back_inserter(closed));
      open.erase(first, open.end());
    };
    for (auto [position, op] : llvm::enumerate(block)) {
      std::optional<ElementSpan> span = findSpan(&op, indices);
      auto admits = [&, op = &op](const Batch &batch) {
        const Access &first = batch.front();
        return span && first.op->getName() == op->getName() &&
               first.span.buffer == span->buffer &&
               first.span.base == span->base &&
               (isa<LoadOp>(op) ||
                llvm::none_of(batch, [&](const Access &other) {
                  return other.span.begin < span->end &&
                         span->begin < other.span.end;
                }));
      };
      op.walk([&](Operation *inner) {
        if (ordersMemory(inner))
          close([](const Batch &) { return true; });
        else if (Value buffer = getBuffer(inner))
          close([&](const Batch &batch) {
            const Access &first = batch.front();
            return (isa<StoreOp>(first.op) || !isa<LoadOp>(inner)) &&
                   mayAlias(first.span.buffer, buffer) && !admits(batch);
          });
      });
      if (!span)
        continue;
      auto batch = llvm::find_if(open, admits);
      (batch == open.end() ? open.emplace_back() : *batch)
          .push_back({&op, *span, position});
      if (open.size() > kMaxOpenBatches) {
        closed.push_back(std::move(open.front()));
        open.erase(open.begin());
      }
    }
    llvm::append_range(closed, std::move(open));
    return closed;
  }

  /// Outer terms come first, so that their part of the sum leaves inner loops.
  Value emitBase(const Polynomial &base) {
    auto terms = indices.getSummands(base);
    std::ranges::sort(terms, {},
                      [](const auto &term) { return getDepth(term.first); });
    Value sum = b.i32(0);
    for (auto [value, factor] : terms)
      sum = b.add(b.mul(b.resize(value, b.getI32Type(), true), factor), sum);
    return sum;
  }

  /// The constant is added in 64 bits, where it becomes part of the
  /// instruction, if the base cannot have wrapped without it.
  Value emitIndex(const ElementSpan &span) {
    Value base = emitBase(*span.base);
    bool hasRoom =
        getElementBytes(span.buffer) > 1 || !isa<BlockArgument>(span.buffer);
    if ((hasRoom && llvm::isInt<30>(span.begin)) ||
        indices.ranges.get(base).signedAddMayOverflow(
            APInt(32, span.begin, true)) ==
            llvm::ConstantRange::OverflowResult::NeverOverflows)
      return b.add(b.resize(base, b.getI64Type(), true), span.begin);
    return b.resize(b.add(base, span.begin), b.getI64Type(), true);
  }

  /// How many of `accesses`, which are sorted, one access can make.
  size_t countJoinable(ArrayRef<Access> accesses) const {
    const ElementSpan &first = accesses.front().span;
    Type type = getAccessedType(accesses.front().op);
    int64_t bytes = getByteSize(type), scale = getElementBytes(first.buffer);
    for (size_t count : {4, 2}) {
      int64_t total = bytes * static_cast<int64_t>(count);
      if (bytes < 4 || total > kWideBytes || count > accesses.size() ||
          getAlignment(first.buffer) % total != 0 ||
          (*first.base * Polynomial(scale)).countLowZeros() <
              llvm::Log2_64(total) ||
          first.begin * scale % total != 0)
        continue;
      if (llvm::all_of(llvm::seq<size_t>(1, count), [&](size_t i) {
            return accesses[i].span.begin == accesses[i - 1].span.end &&
                   getAccessedType(accesses[i].op) == type;
          }))
        return count;
    }
    return 1;
  }

  void emitLoad(ArrayRef<Access> run) {
    const ElementSpan &span = run.front().span;
    Type type = getAccessedType(run.front().op);
    if (run.size() > 1)
      type = VectorType::get(std::ssize(run), type);
    Value value = LoadOp::create(b, type, span.buffer, emitIndex(span));
    for (auto [i, access] : llvm::enumerate(run))
      loaded.emplace_back(
          access.op->getResult(0),
          run.size() == 1
              ? value
              : vector::ExtractOp::create(b, value, static_cast<int64_t>(i)));
  }

  void emitStore(ArrayRef<Access> run) {
    Values values;
    for (const Access &access : run)
      values.push_back(access.op->getOperand(0));
    Value value = values.front();
    if (run.size() > 1)
      value = vector::FromElementsOp::create(
          b, VectorType::get(std::ssize(run), value.getType()), values);
    const ElementSpan &span = run.front().span;
    b.store(value, span.buffer, emitIndex(span));
  }

  /// A joined load stands where its first part did, and a store at its last.
  void emit(Batch &batch, bool hasAtomics) {
    bool loads = isa<LoadOp>(batch.front().op);
    llvm::sort(batch, [](const Access &x, const Access &y) {
      return x.span.begin < y.span.begin;
    });
    auto isEarlier = [](const Access &x, const Access &y) {
      return x.position < y.position;
    };
    size_t count = 0, started = 0;
    const Access *anchor = nullptr;
    for (ArrayRef<Access> rest = batch; !rest.empty();
         rest = rest.drop_front(count)) {
      count = countJoinable(rest);
      ArrayRef<Access> run = rest.take_front(count);
      const Access *own = loads ? llvm::min_element(run, isEarlier)
                                : llvm::max_element(run, isEarlier);
      if (!loads || !hasAtomics || started++ % kLoadsInFlight == 0 ||
          isEarlier(*own, *anchor))
        anchor = own;
      b.setInsertionPoint(anchor->op);
      b.setLoc(own->op->getLoc());
      if (loads)
        emitLoad(run);
      else
        emitStore(run);
      wide += count > 1 ? 1 : 0;
      for (const Access &access : run)
        dead.push_back(access.op);
    }
  }

  /// Bounds the work for each access.
  static constexpr size_t kMaxOpenBatches = 64;

  KernelOp kernel;
  Emitter b;
  IndexAnalysis indices;
  DenseSet<Value> invariant;
  SmallVector<std::pair<Value, Value>> loaded;
  SmallVector<Operation *> dead;
  int64_t wide = 0;
};

struct CombineAccessesPass
    : impl::CombineAccessesPassBase<CombineAccessesPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (isTiled(getOperation()))
      return markAllAnalysesPreserved();
    wideAccesses += AccessCombiner(getOperation(), getAnalysis<Ranges>()).run();
  }
};

} // namespace
} // namespace sarek
