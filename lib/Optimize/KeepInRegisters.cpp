// Keeps an element that a loop updates in a value that the loop carries.

#include "Steps.h"
#include "Support.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_KEEPINREGISTERSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most elements that a kernel keeps, or that a loop may store to, and the
/// largest local array that becomes values.
static constexpr size_t kMaxSums = 32;
static constexpr int64_t kMaxElements = 128;

namespace {

/// Replaces loads and stores of some elements by values that pass through the
/// branches and counted loops around them.
class Promotion {
public:
  /// Fails if `access` is in another kind of op below `root`.
  bool add(Operation *access, unsigned element, Operation *root) {
    elements[access] = element;
    for (Operation *op = access->getParentOp(); op != root;
         op = op->getParentOp()) {
      if (!isa<scf::IfOp, scf::ForOp>(op))
        return false;
      llvm::SetVector<unsigned> &written = holders[op];
      if (isa<StoreOp>(access))
        written.insert(element);
    }
    return true;
  }

  /// These return the elements' values afterwards.
  Values rewrite(Block &block, Values current) {
    for (Operation &op : llvm::make_early_inc_range(block))
      current = rewrite(&op, std::move(current));
    return current;
  }

  Values rewrite(Operation *op, Values current) {
    if (auto found = elements.find(op); found != elements.end()) {
      Value &value = current[found->second];
      elements.erase(found);
      if (auto store = dyn_cast<StoreOp>(op))
        value = store.getValue();
      replaceOp(op, Values(op->getNumResults(), value));
      return current;
    }
    auto found = holders.find(op);
    if (found == holders.end())
      return current;
    SmallVector<unsigned> written = found->second.takeVector();
    holders.erase(found);
    auto pick = [&](const Values &all) {
      return llvm::map_to_vector<4>(written,
                                    [&](unsigned i) { return all[i]; });
    };
    Values before = pick(current), inside = current;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      loop.getInitArgsMutable().append(before);
      for (unsigned i : written)
        inside[i] =
            loop.getBody()->addArgument(current[i].getType(), op->getLoc());
    }
    for (Region &region : op->getRegions()) {
      if (region.empty()) {
        Emitter b(op);
        b.createBlock(&region);
        scf::YieldOp::create(b);
      }
      Values after = pick(rewrite(region.front(), inside));
      Operation *end = region.front().getTerminator();
      end->insertOperands(end->getNumOperands(), after);
    }
    Operation *longer = addResults(op, ValueRange(before).getTypes());
    for (auto [i, result] :
         llvm::zip(written, longer->getResults().take_back(written.size())))
      current[i] = result;
    return current;
  }

private:
  DenseMap<Operation *, unsigned> elements;
  /// The ops around the accesses, and the elements that each may change.
  DenseMap<Operation *, llvm::SetVector<unsigned>> holders;
};

} // namespace

/// Whether `op` may touch the element `span` in another way than by a plain
/// access of just that element.
static bool interferes(Operation *op, const ElementSpan &span, Type type,
                       IndexAnalysis &indices) {
  Value buffer = getBuffer(op);
  if (!buffer)
    return ordersMemory(op);
  if (!mayAlias(buffer, span.buffer))
    return false;
  std::optional<ElementSpan> own = findSpan(op, indices);
  if (!own || own->buffer != span.buffer || own->base != span.base)
    return true;
  return own == span ? getAccessedType(op) != type : mayOverlap(*own, span);
}

/// The store that gives the element its value when `loop` starts, if nothing
/// reads that value before.
static StoreOp findFirstStore(scf::ForOp loop, const ElementSpan &span,
                              Type type, IndexAnalysis &indices) {
  for (Operation *op = loop->getPrevNode(); op; op = op->getPrevNode()) {
    if (containsOp(op, [&](Operation *inner) {
          return interferes(inner, span, type, indices);
        }))
      break;
    if (containsOp(op, [&](Operation *inner) {
          return findSpan(inner, indices) == span;
        }))
      return dyn_cast<StoreOp>(op);
  }
  return {};
}

static bool keepSum(scf::ForOp loop, StoreOp store, IndexAnalysis &indices) {
  std::optional<ElementSpan> span = findSpan(store, indices);
  Type type = store.getValue().getType();
  auto isOutside = [&](Value value) { return isDefinedOutside(value, loop); };
  if (!span || !canRecompute(store.getIndex(), isOutside))
    return false;
  Promotion promotion;
  bool reads = false;
  if (containsOp(loop,
                 [&](Operation *op) {
                   bool isOwn = findSpan(op, indices) == span;
                   reads |= isOwn && isa<LoadOp>(op);
                   return interferes(op, *span, type, indices) ||
                          (isOwn && !promotion.add(op, 0, loop->getParentOp()));
                 }) ||
      !reads)
    return false;
  // The store after the loop must be one that the thread would make anyway.
  StoreOp first = findFirstStore(loop, *span, type, indices);
  if (!first && store->getParentOp() != loop)
    return false;
  std::optional<Trips> trips = boundTrips(loop, indices.ranges);

  explain(store) << "this element stays in a register while the loop runs";
  Emitter b(loop);
  b.setLoc(store.getLoc());
  IRMapping mapping;
  Value buffer = store.getBuffer();
  Value index = recompute(b, store.getIndex(), mapping, isOutside);
  Value runs =
      b.compare(loop.getUnsignedCmp() ? Predicate::ult : Predicate::slt,
                loop.getLowerBound(), loop.getUpperBound());
  if (first || (trips && trips->fewest > 0))
    runs = b.i1(true);
  Value start =
      first
          ? first.getValue()
          : b.ifElse(
                 runs,
                 [&] { return Values{LoadOp::create(b, type, buffer, index)}; },
                 [&] { return Values{b.constant(type, 0)}; })
                .front();
  b.setInsertionPointAfter(loop);
  Value last = promotion.rewrite(loop, {start}).front();
  b.ifThen(runs, [&] { b.store(last, buffer, index); });
  if (first)
    first.erase();
  return true;
}

/// Outer loops come first, so that a nest is rewritten at once.
static bool keepOneSum(KernelOp kernel) {
  Ranges ranges(kernel);
  IndexAnalysis indices(ranges);
  SmallVector<scf::ForOp> loops = collectOps<scf::ForOp>(kernel);
  for (scf::ForOp loop : llvm::reverse(loops)) {
    if (isCold(loop) || containsOp(loop, ordersMemory))
      continue;
    SmallVector<StoreOp> stores = collectOps<StoreOp>(loop);
    llvm::erase_if(stores, [](StoreOp store) {
      return store.getBuffer().getDefiningOp<LocalOp>();
    });
    if (stores.size() <= kMaxSums && llvm::any_of(stores, [&](StoreOp store) {
          return keepSum(loop, store, indices);
        }))
      return true;
  }
  return false;
}

static void promoteArray(KernelOp kernel, LocalOp array, int64_t most) {
  int64_t count = array.getType().getNumElements();
  Type type = array.getType().getElementType();
  Promotion promotion;
  if (count > most || !llvm::all_of(array->getUsers(), [&](Operation *access) {
        int64_t at = getConstant(getIndexOperand(access).get()).value_or(-1);
        return isa<LoadOp, StoreOp>(access) && at >= 0 && at < count &&
               getAccessedType(access) == type &&
               promotion.add(access, at, kernel);
      }))
    return;
  Emitter b(&kernel.getBody()->front());
  promotion.rewrite(*kernel.getBody(), Values(count, b.constant(type, 0)));
  array.erase();
}

void promoteArrays(KernelOp kernel, int64_t most) {
  for (LocalOp array : collectOps<LocalOp>(kernel))
    promoteArray(kernel, array, most);
}

namespace {
struct KeepInRegistersPass
    : impl::KeepInRegistersPassBase<KeepInRegistersPass> {
  using KeepInRegistersPassBase::KeepInRegistersPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (isTiled(kernel))
      return markAllAnalysesPreserved();
    bool hasArrays = localArrays && containsOp<LocalOp>(kernel);
    if (hasArrays)
      promoteArrays(kernel, kMaxElements);
    size_t sums = 0;
    while (sums < kMaxSums && keepOneSum(kernel))
      ++sums;
    keptSums += static_cast<int64_t>(sums);
    if (hasArrays || sums != 0)
      cleanUp(kernel);
  }
};
} // namespace

} // namespace sarek
