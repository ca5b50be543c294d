// Tests indices at the ends of a range of threads or trips.

#include "Edges.h"
#include "Support.h"
#include "mlir/Transforms/RegionUtils.h"

namespace sarek {

/// With these limits, no sum can move by as much as 2^31.
static constexpr int kOffsetBits = 28, kFactorBits = 16;
static constexpr size_t kMaxMovingTerms = 4;

Edges::Edges(Operation *start, bool spansThreads, IndexAnalysis &indices)
    : start(start), indices(indices),
      threads(spansThreads ? indices.ranges.getSizes().block[0] : 0), b(start) {
}

bool Edges::isBefore(Value value) const {
  Operation *op = value.getDefiningOp();
  Operation *top = start->getBlock()->findAncestorOpInBlock(
      op ? *op : *value.getParentBlock()->getParentOp());
  return !top || top->isBeforeInBlock(start);
}

bool Edges::canHoist(Value value) const {
  return canRecompute(value, [&](Value input) { return isBefore(input); });
}

Value Edges::hoist(Value value) {
  return recompute(b, value, hoisted,
                   [&](Value input) { return isBefore(input); });
}

scf::ForOp Edges::findInnerLoop(Value counter) const {
  scf::ForOp loop = scf::getForInductionVarOwner(counter);
  bool isPlain = loop && counter == loop.getInductionVar() &&
                 !loop.getUnsignedCmp() && getIntegerWidth(counter) >= 32;
  return isPlain && !isBefore(counter) && canHoist(loop.getLowerBound()) &&
                 canHoist(loop.getUpperBound())
             ? loop
             : nullptr;
}

bool Edges::isThreadX(Value value) const {
  std::optional<Atom> id = matchId(value.getDefiningOp());
  return threads > 1 && id && id->axis == 0 && id->kind != Atom::BlockId;
}

static Value skipExtensions(Value value) {
  while (isSignedCast(value.getDefiningOp()) &&
         getIntegerWidth(value.getDefiningOp()->getOperand(0)) >= 32)
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// An index that lies inside its axis does not count from the end.
static std::optional<std::pair<Value, Value>> findIndexAndSize(Operation *op) {
  if (auto wrap = dyn_cast<FromEndOp>(op))
    return {{skipExtensions(wrap.getIndex()), wrap.getSize()}};
  auto check = dyn_cast<CheckOp>(op);
  if (!check || check.getKind() != FaultKind::Bounds ||
      check.getDetails().size() != 2 || getConstant(check.getCondition()))
    return std::nullopt;
  Value index = skipExtensions(check.getDetails()[0]);
  // A check's index is only truncated where that is proved to lose nothing.
  auto low = index.getDefiningOp<arith::TruncIOp>();
  if (auto wrap = (low ? low.getIn() : index).getDefiningOp<FromEndOp>())
    index = skipExtensions(wrap.getIndex());
  return {{index, check.getDetails()[1]}};
}

bool Edges::collect(Operation *root,
                    function_ref<bool(Operation *)> isLeftAlone,
                    function_ref<bool(Value)> admits) {
  bool anyMoves = false;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isLeftAlone(op))
      return WalkResult::skip();
    auto found = findIndexAndSize(op);
    if (!found)
      return WalkResult::advance();
    auto [index, size] = *found;
    Polynomial sum = indices.get(index);
    auto terms = indices.getSummands(sum);
    size_t moving = 0;
    auto isFit = [&](const std::pair<Value, int64_t> &term) {
      if (!isThreadX(term.first) && !findInnerLoop(term.first))
        return canHoist(term.first) && admits(term.first);
      return ++moving <= kMaxMovingTerms &&
             llvm::isInt<kFactorBits>(term.second);
    };
    // An index of arguments alone, such as -1, would fail every test.
    auto isArgument = [](std::pair<Value, int64_t> term) {
      return isa<BlockArgument>(term.first) &&
             isa<KernelOp>(term.first.getParentBlock()->getParentOp());
    };
    int64_t offset = sum.getOffset();
    if (!llvm::isInt<kOffsetBits>(offset) || !canHoist(size) || !admits(size) ||
        !llvm::all_of(terms, isFit) || llvm::all_of(terms, isArgument))
      return WalkResult::advance();
    Family &family =
        families
            .try_emplace(
                {indices.getBase(sum), skipExtensions(size), index.getType()},
                Family{terms, index.getType(), size, offset, offset})
            .first->second;
    family.lowestOffset = std::min(family.lowestOffset, offset);
    family.highestOffset = std::max(family.highestOffset, offset);
    ops.push_back(op);
    anyMoves |= moving != 0;
    return WalkResult::advance();
  });
  return anyMoves;
}

Edges::Ends Edges::emitEnds(Value term) {
  if (overridden.contains(term))
    return overridden.at(term);
  if (isThreadX(term)) {
    Value first = term.getDefiningOp<GlobalIdOp>()
                      ? b.mul(b.id<BlockIdOp>(Axis::X), threads)
                      : b.i32(0);
    return {first, b.add(first, threads - 1)};
  }
  scf::ForOp loop = findInnerLoop(term);
  if (!loop)
    return {hoist(term), hoist(term)};
  Value first = hoist(loop.getLowerBound());
  Value last = b.add(hoist(loop.getUpperBound()), -1);
  if (int64_t step = getConstant(loop.getStep()).value_or(1); step > 1)
    last = b.sub(last, b.createOrFold<arith::RemUIOp>(b.sub(last, first),
                                                      b.like(last, step)));
  return {first, last};
}

Edges::Ends Edges::emitEnds(const Family &family) {
  Ends sums{b.constant(family.type, family.lowestOffset),
            b.constant(family.type, family.highestOffset)};
  for (auto [term, factor] : family.terms) {
    Ends ends = emitEnds(term);
    if (factor < 0)
      std::swap(ends[0], ends[1]);
    for (auto [sum, end] : llvm::zip(sums, ends))
      sum = b.add(b.mul(b.resize(end, family.type, true), factor), sum);
  }
  for (Value &sum : sums)
    sum = b.resize(sum, b.getI64Type(), /*isSigned=*/true);
  return sums;
}

Value Edges::emitSize(const Family &family) {
  return b.resize(hoist(family.size), b.getI64Type(), /*isSigned=*/true);
}

Value Edges::emitNoWrap(const Family &family) {
  unsigned width = family.type.getIntOrFloatBitWidth();
  Value test = b.i1(true);
  for (auto [term, factor] : family.terms) {
    bool isWholeSum = family.terms.size() == 1 && factor == 1 &&
                      family.lowestOffset == 0 && family.highestOffset == 0 &&
                      getIntegerWidth(term) <= width;
    if (isWholeSum || !findInnerLoop(term))
      continue;
    auto [first, last] = emitEnds(term);
    int64_t most = std::min(llvm::maxIntN(width - 3) / std::abs(factor),
                            llvm::maxIntN(getIntegerWidth(term)));
    test = b.bitAnd(test, b.compare(Predicate::ult, b.sub(last, first), most));
  }
  return test;
}

std::optional<int64_t> Edges::findSpan(const Family &family) const {
  int64_t span = family.highestOffset - family.lowestOffset;
  for (auto [term, factor] : family.terms) {
    if (findInnerLoop(term))
      return std::nullopt;
    span += isThreadX(term) ? std::abs(factor) * (threads - 1) : 0;
  }
  return span;
}

Value Edges::emitTest() {
  Value test = b.i1(true);
  // Each end that is compared, and the least of its limits.
  llvm::MapVector<std::tuple<const Polynomial *, Type, int64_t>,
                  std::pair<Value, Value>>
      limits;
  for (const auto &[key, family] : families) {
    auto [low, high] = emitEnds(family);
    Value limit = emitSize(family);
    std::optional<int64_t> span = findSpan(family);
    if (span) {
      Value most = b.i64(llvm::maxIntN(family.type.getIntOrFloatBitWidth()));
      limit = b.add(b.combine(Combiner::Min, limit, most), -*span);
      limit = b.combine(Combiner::Max, limit, b.i64(0));
      for (Value *value : {&low, &limit})
        *value = b.resize(*value, family.type, true);
    } else {
      test = b.bitAnd(test, b.compare(Predicate::sge, low, 0));
      test = b.bitAnd(test, emitNoWrap(family));
    }
    auto &[end, least] =
        limits[{std::get<0>(key), family.type,
                span ? family.lowestOffset : family.highestOffset}];
    end = span ? low : high;
    least = least ? b.combine(Combiner::UMin, least, limit) : limit;
  }
  for (auto [end, limit] : limits.values())
    test = b.bitAnd(test, b.compare(Predicate::ult, end, limit));
  return test;
}

void Edges::drop(const IRMapping &copy, Region &region) const {
  for (Operation *original : ops) {
    Operation *op = copy.lookup(original);
    if (isa<FromEndOp>(op)) {
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    } else {
      Emitter inside(&region.front().front());
      replaceAllUsesInRegionWith(op->getOperand(0), inside.i1(true), region);
    }
    op->erase();
  }
}

} // namespace sarek
