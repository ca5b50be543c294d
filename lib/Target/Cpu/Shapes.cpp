// Finds the accesses that a vector of threads can make without a gather or
// mask.

#include "Shapes.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

static constexpr int64_t kMaxFields = 8;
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

Shapes::Shapes(KernelOp kernel, const Uniformity &uniformity,
               bool hasWholeVectors)
    : uniformity(uniformity), ranges(kernel), indices(ranges) {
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

/// The accesses are in their order, and differ only by constants.
void Shapes::addRecord(ArrayRef<Operation *> accesses, int64_t stride) {
  int64_t unit = getAccessUnit(accesses.front()), first = INT64_MAX;
  for (Operation *access : accesses)
    first = std::min(first, findSpan(access, indices)->begin);
  bool loads = isa<LoadOp>(accesses.front());
  Record record{SmallVector<Operation *>(stride / unit),
                loads ? accesses.front() : accesses.back()};
  for (Operation *access : accesses) {
    int64_t offset = findSpan(access, indices)->begin - first;
    if (offset >= stride || offset % unit != 0 || record.fields[offset / unit])
      return;
    record.fields[offset / unit] = access;
  }
  // A store must not touch the fields that the kernel leaves alone.
  if (accesses.size() * (loads ? 2 : 1) < record.fields.size())
    return;
  storage.push_back(std::move(record));
  for (Operation *access : accesses)
    records[access] = &storage.back();
}

void Shapes::findRecords(Block &block) {
  using Key = std::tuple<Value, const Polynomial *, int64_t, int64_t>;
  llvm::MapVector<Key, SmallVector<Operation *>> open;
  bool storing = false;
  auto close = [&] {
    for (auto &[key, accesses] : open)
      addRecord(accesses, std::get<3>(key));
    open.clear();
  };
  for (Operation &op : block) {
    if (op.getNumRegions() == 0 && isMemoryEffectFree(&op))
      continue;
    std::optional<ElementSpan> span = findSpan(&op, indices);
    int64_t unit = span ? span->end - span->begin : 1;
    int64_t stride =
        span ? uniformity.get(getIndexOperand(&op).get()).stride.value_or(0)
             : 0;
    bool isField =
        stride > unit && stride % unit == 0 && stride / unit <= kMaxFields &&
        !span->buffer.getDefiningOp<LocalOp>() &&
        (isa<StoreOp>(op) || !uniformity.get(op.getResult(0)).stride);
    Key key = isField ? Key{span->buffer, span->base, unit, stride} : Key();
    // Loads may pass each other. A store passes only the rest of its record.
    if (storing ? !isa<StoreOp>(op) || !open.contains(key) : !isa<LoadOp>(op))
      close();
    storing = isa<StoreOp>(op);
    if (isField)
      open[key].push_back(&op);
  }
  close();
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
