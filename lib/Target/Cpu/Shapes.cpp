// Finds the accesses that a vector of threads can make without a gather or
// mask.

#include "Shapes.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

/// Records that are neighbours have at most the first number of fields, of
/// which a load uses at least one in the second. Those that lie apart have at
/// least the second.
static constexpr int64_t kMaxFields = 8, kMinFields = 4;
/// Bounds the work for each access.
static constexpr size_t kMaxOpenRecords = 64;
/// How far an index is followed back.
static constexpr int kMaxDepth = 6;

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
               bool hasWholeVectors)
    : uniformity(uniformity), lanes(lanes), ranges(kernel), indices(ranges) {
  kernel.walk([&](Block *block) { findRecords(*block); });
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
    }
  });
}

/// The accesses are in their order, and differ only by constants. A stride of
/// zero says that the threads' elements lie apart.
void Shapes::addRecords(ArrayRef<Operation *> accesses, int64_t stride) {
  int64_t unit = getAccessUnit(accesses.front());
  bool loads = isa<LoadOp>(accesses.front());
  std::map<int64_t, Operation *> left;
  for (Operation *access : accesses)
    // Two stores to one element must keep their order.
    if (!left.try_emplace(findSpan(access, indices)->begin, access).second &&
        !loads)
      return;
  while (!left.empty()) {
    int64_t first = left.begin()->first, count = stride / unit;
    if (stride == 0) {
      while (count < lanes && left.contains(first + count * unit))
        ++count;
      count = static_cast<int64_t>(llvm::bit_floor<uint64_t>(count));
    }
    Record record{SmallVector<Operation *>(count), left.begin()->second,
                  stride == 0};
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
        (record.isApart && count < kMinFields))
      continue;
    storage.push_back(std::move(record));
    for (Operation *field : storage.back().fields)
      if (field)
        records[field] = &storage.back();
  }
}

void Shapes::findRecords(Block &block) {
  using Key = std::tuple<Value, const Polynomial *, int64_t, int64_t, int>;
  llvm::MapVector<Key, SmallVector<Operation *>> open;
  auto close = [&](function_ref<bool(const Key &)> ends) {
    open.remove_if([&](const auto &entry) {
      if (!ends(entry.first))
        return false;
      addRecords(entry.second, std::get<3>(entry.first));
      return true;
    });
  };
  for (Operation &op : block) {
    std::optional<ElementSpan> span = findSpan(&op, indices);
    Key own;
    if (span && !span->buffer.getDefiningOp<LocalOp>() &&
        (isa<StoreOp>(op) || !uniformity.get(op.getResult(0)).stride)) {
      int64_t unit = span->end - span->begin;
      int64_t stride =
          uniformity.get(getIndexOperand(&op).get()).stride.value_or(INT32_MAX);
      bool isClose =
          stride > 0 && stride % unit == 0 && stride / unit <= kMaxFields;
      if (std::abs(stride) > unit && (isClose || unit == 1))
        own = {span->buffer, span->base, unit, isClose ? stride : 0,
               isa<StoreOp>(op)};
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
      close([first = open.front().first](const Key &key) { return key == first; });
  }
  close([](const Key &) { return true; });
}

bool Shapes::risesSlowly(Value value, int depth) const {
  if (std::optional<int64_t> stride = uniformity.get(value).stride)
    return *stride == 0 || *stride == 1;
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || op->getNumOperands() != 2)
    return false;
  Value a = op->getOperand(0), b = op->getOperand(1);
  bool isShift = isa<arith::AddIOp>(op) && (uniformity.get(a).stride == 0 ||
                                            uniformity.get(b).stride == 0);
  std::optional<Division> division = matchDivision(op);
  bool isQuotient = division && division->part == Division::Quotient &&
                    uniformity.get(b).stride == 0;
  return (isShift || isQuotient ||
          isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
              op)) &&
         risesSlowly(a, depth - 1) && risesSlowly(b, depth - 1);
}

Value Shapes::findWindow(LoadOp load) const {
  Value index = load.getIndex();
  if (getAccessUnit(load) != 1 || uniformity.get(index).stride ||
      load.getBuffer().getDefiningOp<LocalOp>())
    return {};
  // Neither of these changes the distance between two indices that are used.
  while (auto sum = index.getDefiningOp<arith::AddIOp>()) {
    bool isLeft = uniformity.get(sum.getRhs()).stride == 0;
    if (!isLeft && uniformity.get(sum.getLhs()).stride != 0)
      break;
    index = isLeft ? sum.getLhs() : sum.getRhs();
  }
  if (isSignedCast(index.getDefiningOp()))
    index = index.getDefiningOp()->getOperand(0);
  return !uniformity.get(index).stride && risesSlowly(index, kMaxDepth)
             ? index
             : Value();
}

} // namespace sarek
