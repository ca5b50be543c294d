// Finds the accesses that a vector of threads can make without a gather or
// mask.

#include "Shapes.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

/// Records that are neighbours have at most the first number of fields, of
/// which a load uses at least one in the second. Those that lie apart have at
/// least the second.
static constexpr int64_t kMaxFields = 8, kMinFields = 4;
/// Bounds the work for each access.
static constexpr size_t kMaxOpenRecords = 64;
/// How far an index is followed back.
static constexpr int kMaxDepth = 6, kMaxGuessDepth = 12;

/// Whether an inactive lane computes `value` as its thread would.
static bool isArithmetic(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  return op && depth > 0 &&
         isa<ThreadIdOp, WidenOp, arith::ConstantOp, arith::AddIOp,
             arith::SubIOp, arith::MulIOp, arith::XOrIOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isArithmetic(operand, depth - 1);
         });
}

Shapes::Shapes(KernelOp kernel, const Uniformity &uniformity, int lanes,
               bool guesses, bool hasWholeVectors)
    : uniformity(uniformity), lanes(lanes), guesses(guesses), ranges(kernel),
      indices(ranges) {
  kernel.walk([&](Block *block) {
    findRecords(*block);
    findLeaders(*block);
  });
  if (!hasWholeVectors)
    return;
  kernel.walk([&](SharedOp array) {
    for (Operation *access : array->getUsers()) {
      Value index = getIndexOperand(access).get();
      if (ranges.get(index).getUnsignedMax().ule(
              array.getType().getNumElements() - getAccessUnit(access)) &&
          array.getType().getNumElements() >= getAccessUnit(access) &&
          isArithmetic(index, kMaxDepth))
        inside.insert(access);
      Polynomial start =
          indices.getLowWord(index) - Polynomial(Atom::id(Atom::ThreadId, 0));
      if (indices.getBase(start)->countLowZeros() >= llvm::Log2_64(lanes))
        shifts[access] = llvm::mod(start.getOffset(), int64_t{lanes});
    }
  });
}

void Shapes::findLeaders(Block &block) {
  DenseMap<std::pair<Value, const Polynomial *>,
           std::pair<int64_t, Operation *>>
      furthest;
  for (Operation &op : block) {
    Value buffer = getBuffer(&op);
    if (!buffer || countElements(buffer).value_or(0) * getElementBytes(buffer) <
                       kMinUncachedBytes)
      continue;
    if (std::optional<ElementSpan> span = findSpan(&op, indices))
      if (auto &[offset, leader] = furthest[{buffer, span->base}];
          !leader || span->begin > offset)
        std::tie(offset, leader) = std::tuple(span->begin, &op);
  }
  leaders.insert_range(llvm::make_second_range(furthest.values()));
}

/// The accesses are in their order, and differ only by constants.
void Shapes::addRecords(ArrayRef<Operation *> accesses, Guess guess) {
  int64_t unit = getAccessUnit(accesses.front());
  bool loads = isa<LoadOp>(accesses.front());
  std::map<int64_t, Operation *> left;
  for (Operation *access : accesses)
    // Two stores to one element must keep their order.
    if (!left.try_emplace(findSpan(access, indices)->begin, access).second &&
        !loads)
      return;
  while (!left.empty()) {
    int64_t first = left.begin()->first, count = guess.stride / unit;
    if (guess.layout == Record::Apart) {
      while (count < lanes && left.contains(first + count * unit))
        ++count;
      count = static_cast<int64_t>(llvm::bit_floor<uint64_t>(count));
    }
    Record record{SmallVector<Operation *>(count), left.begin()->second,
                  guess.layout};
    int64_t found = 0;
    for (auto [i, field] : llvm::enumerate(record.fields)) {
      auto node = left.extract(first + static_cast<int64_t>(i) * unit);
      if (!node)
        continue;
      field = node.mapped();
      ++found;
      if (field->isBeforeInBlock(record.leader) == loads)
        record.leader = field;
    }
    // A store must not touch the fields that the kernel leaves alone.
    if (found * (loads ? kMinFields : 1) < count ||
        (record.layout == Record::Apart && count < kMinFields))
      continue;
    storage.push_back(std::move(record));
    for (Operation *field : storage.back().fields)
      if (field)
        records[field] = &storage.back();
  }
}

/// An index that does not pass through a clamp, a choice or a division has a
/// known stride, or none that is worth a guess.
std::optional<Shapes::Guess> Shapes::guessStride(Value value, int depth) const {
  if (std::optional<int64_t> stride = uniformity.get(value).stride)
    return Guess{*stride, Record::Dense};
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || getIntegerWidth(value) == 0)
    return std::nullopt;
  auto guess = [&](Value operand) { return guessStride(operand, depth - 1); };
  if (std::optional<Division> division = matchDivision(op)) {
    std::optional<Guess> dividend = guess(division->dividend);
    bool isLarge = division->divisor == 0 || division->divisor >= lanes;
    if (!dividend || uniformity.get(op->getOperand(1)).stride != 0 ||
        dividend->stride < 0 || dividend->stride > 1 ||
        division->part == Division::Multiple)
      return std::nullopt;
    if (division->part == Division::Remainder)
      return isLarge || dividend->stride == 0
                 ? std::optional(Guess{dividend->stride, Record::Broken})
                 : std::nullopt;
    return isLarge ? Guess{0, Record::Window}
                   : Guess{dividend->stride,
                           std::max(dividend->layout, Record::Window)};
  }
  if (isIntegerCast(op))
    return guess(op->getOperand(0));
  bool chooses = isa<arith::SelectOp>(op);
  if (chooses || isClamp(op)) {
    std::optional<Guess> a = guess(op->getOperand(chooses ? 1 : 0));
    std::optional<Guess> b = guess(op->getOperand(chooses ? 2 : 1));
    if (!a || !b || (chooses && comesFromData(op->getOperand(0))))
      return std::nullopt;
    return Guess{
        std::max(a->stride, b->stride),
        std::max({a->layout, b->layout,
                  chooses && a->stride == b->stride ? Record::Broken
                                                    : Record::Window})};
  }
  std::optional<Polynomial> sum = expandOp(op);
  if (!sum)
    return std::nullopt;
  Guess total{0, Record::Dense};
  for (const auto &[monomial, coefficient] : sum->getVariableTerms()) {
    for (Atom atom : monomial) {
      std::optional<Guess> term = guess(atom.getValue());
      if (!term || (term->stride != 0 &&
                    (monomial.size() > 1 || !llvm::isInt<16>(coefficient) ||
                     !llvm::isInt<16>(term->stride))))
        return std::nullopt;
      total = {total.stride + coefficient * term->stride,
               std::max(total.layout, term->layout)};
    }
  }
  return total;
}

/// Returns nothing for an access that is plainly contiguous, or is no record.
std::optional<Shapes::Guess> Shapes::classify(Operation *access) const {
  bool loads = isa<LoadOp>(access);
  Value index = getIndexOperand(access).get();
  int64_t unit = getAccessUnit(access);
  if (getBuffer(access).getDefiningOp<LocalOp>() ||
      (loads && uniformity.get(access->getResult(0)).stride))
    return std::nullopt;
  std::optional<Guess> guess = guessStride(index, loads ? kMaxGuessDepth : 0);
  if (guess && guess->layout == Record::Dense && uniformity.get(index).stride) {
    if (std::abs(guess->stride) <= unit)
      return std::nullopt;
  } else if (guess) {
    // A window holds the lanes that all read one element too.
    guess->layout = guess->stride == 0
                        ? Record::Window
                        : std::max(guess->layout, Record::Window);
    guess->stride = guess->stride == 0 ? unit : guess->stride;
    if (getBitWidth(getAccessedType(access)) > 32)
      guess->layout = Record::Broken;
    if (!guesses)
      guess.reset();
  }
  if (guess && guess->stride > 0 && guess->stride % unit == 0 &&
      guess->stride / unit <= kMaxFields)
    return guess;
  return unit == 1 ? std::optional(Guess{0, Record::Apart}) : std::nullopt;
}

void Shapes::findRecords(Block &block) {
  using Key = std::tuple<Value, const Polynomial *, int64_t, int64_t, int, int>;
  llvm::MapVector<Key, SmallVector<Operation *>> open;
  auto close = [&](function_ref<bool(const Key &)> ends) {
    open.remove_if([&](const auto &entry) {
      if (!ends(entry.first))
        return false;
      addRecords(entry.second,
                 {std::get<3>(entry.first),
                  static_cast<Record::Layout>(std::get<5>(entry.first))});
      return true;
    });
  };
  for (Operation &op : block) {
    std::optional<Guess> guess =
        isa<LoadOp, StoreOp>(op) ? classify(&op) : std::nullopt;
    Key own;
    if (guess && guess->stride == getAccessUnit(&op)) {
      records[&op] = &storage.emplace_back(Record{{&op}, &op, guess->layout});
    } else if (auto span = guess ? findSpan(&op, indices) : std::nullopt) {
      own = {span->buffer,  span->base,       span->end - span->begin,
             guess->stride, isa<StoreOp>(op), guess->layout};
    }
    // Loads may pass each other. A store passes only the rest of its record.
    op.walk([&](Operation *inner) {
      Value buffer = getBuffer(inner);
      if (!buffer && !ordersMemory(inner))
        return;
      close([&](const Key &key) {
        return !buffer || (key != own && mayAlias(std::get<0>(key), buffer) &&
                           (std::get<4>(key) || writesBuffer(inner)));
      });
    });
    if (std::get<0>(own))
      open[own].push_back(&op);
    if (open.size() > kMaxOpenRecords)
      close([first = open.front().first](const Key &key) {
        return key == first;
      });
  }
  close([](const Key &) { return true; });
}

} // namespace sarek
