// Lays out shared and local arrays and tables as cells, and accesses those.

#include "Memory.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

/// A constant is one instruction, whose length is a 16-bit number.
static constexpr int64_t kMaxTableCells = 65532;
/// NVIDIA's driver compiles an array of this size, but not one of 16,000 bytes.
static constexpr int64_t kSmallStackBytes = 15200;
/// Lavapipe compiles an array of this size in seconds, and larger ones in
/// minutes.
static constexpr int64_t kLavapipeStackBytes = 64 << 10;

static void checkStack(SpirVBuilder &b, int64_t bytes) {
  bool isSmall = b.arch.has(VulkanFeature::SmallStack);
  int64_t most = isSmall ? kSmallStackBytes : kLavapipeStackBytes;
  if (bytes > most && (isSmall || b.arch.has(VulkanFeature::Lavapipe)))
    b.refuse(Refusal::Unsupported)
        << "a thread's local arrays, stacks and tiles need " << bytes
        << " bytes, but this Vulkan driver allows " << most << " ('"
        << (isSmall ? "small_stack" : "lavapipe") << "')";
}

/// A cooperative matrix accesses vectors of four words.
static Type getCellsType(Operation *access) {
  if (isa<AddressOp>(access))
    return VectorType::get(4, IntegerType::get(access->getContext(), 32));
  return getAccessedType(access);
}

/// The bytes in a cell: those of every access, or else a word's.
static int64_t getCellBytes(Value array) {
  llvm::SmallDenseSet<int64_t> sizes;
  for (Operation *access : array.getUsers())
    sizes.insert(getByteSize(getElementTypeOrSelf(getCellsType(access))));
  return sizes.size() == 1 ? *sizes.begin() : 4;
}

/// The most cells that one access takes as a vector. Local arrays and tables
/// gain nothing by that.
static int64_t getGroupLanes(Value array) {
  int64_t lanes = 1, cellBytes = getCellBytes(array);
  if (array.getDefiningOp<SharedOp>())
    for (Operation *access : array.getUsers())
      if (Type type = getCellsType(access);
          getByteSize(getElementTypeOrSelf(type)) == cellBytes)
        lanes = std::max(lanes, countLanes(type));
  return lanes;
}

void fitWideAccesses(gpu::GPUFuncOp kernel) {
  simplifyWideValues(kernel);
  SmallVector<Operation *> misfits;
  kernel.walk([&](ArrayOpInterface op) {
    Value array = op->getResult(0);
    int64_t lanes = getGroupLanes(array), cellBytes = getCellBytes(array);
    for (Operation *access : array.getUsers())
      if (auto type = dyn_cast<VectorType>(getAccessedType(access));
          type && (type.getNumElements() != lanes ||
                   getByteSize(type.getElementType()) != cellBytes))
        misfits.push_back(access);
  });
  llvm::for_each(misfits, splitWideAccess);
}

/// The table's bytes, regrouped into `count` cells.
static Attribute getCells(TableOp table, IntegerType cell, int64_t count) {
  unsigned width = getBitWidth(getElementTypeOrSelf(table.getResult()));
  SmallVector<APInt> cells(count, APInt(cell.getWidth(), 0));
  uint64_t position = 0;
  for (Attribute value : table.getValues().getValues<Attribute>()) {
    auto real = dyn_cast<FloatAttr>(value);
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(value).getValue();
    for (unsigned bit = 0; bit < width; bit += 8, position += 8)
      cells[position / cell.getWidth()].insertBits(bits.extractBits(8, bit),
                                                   position % cell.getWidth());
  }
  return DenseElementsAttr::get(RankedTensorType::get(count, cell), cells);
}

Value MemoryConverter::declareArray(Operation *array) {
  Value buffer = array->getResult(0);
  auto memref = cast<MemRefType>(buffer.getType());
  int64_t cellBytes = getCellBytes(buffer);
  int64_t bytes = memref.getNumElements() * getElementBytes(buffer);
  int64_t count = std::max<int64_t>(llvm::divideCeil(bytes, cellBytes), 1);
  IntegerType cell = b.getIntegerType(8 * cellBytes);
  Type type = spirv::ArrayType::get(cell, count);
  if (int64_t lanes = getGroupLanes(buffer); lanes > 1)
    type = spirv::ArrayType::get(VectorType::get(lanes, cell),
                                 llvm::divideCeil(count, lanes));
  if (isa<SharedOp>(array))
    return b.global("shared", type, spirv::StorageClass::Workgroup);
  auto table = dyn_cast<TableOp>(array);
  if (!table) {
    checkStack(b, getLocalBytes(kernel));
    return b.variable(type);
  }
  if (count > kMaxTableCells)
    b.refuse(Refusal::Limit)
        << "a constant array of " << count << " elements is more than the "
        << kMaxTableCells << " that SPIR-V allows; pass it as an argument";
  return b.variable(type, getCells(table, cell, count));
}

/// The low 32 bits of `index`, with as little 64-bit arithmetic as can be.
Value MemoryConverter::narrowIndex(Value index) {
  Polynomial low = wideIndices.getLowWord(index);
  Value sum =
      low.getOffset() || low.getConstant() ? b.i32(low.getOffset()) : Value();
  for (auto [value, factor] : wideIndices.getSummands(low)) {
    Value term = b.resize(b.values.lookup(value), b.getI32Type());
    if (factor != 1)
      term = b.op("IMul", {term, b.i32(factor)});
    sum = sum ? b.op("IAdd", {term, sum}) : term;
  }
  return sum;
}

MemoryConverter::Place MemoryConverter::locate(Value buffer, Value index,
                                               Type type) {
  Value array = b.values.lookup(buffer), at = narrowIndex(index);
  Type cells = cast<spirv::PointerType>(array.getType()).getPointeeType();
  Type group = cast<spirv::ArrayType>(cells).getElementType();
  Place place{array, getElementTypeOrSelf(group), countLanes(group), at};
  int64_t size = getByteSize(place.cell);
  if (size == getElementBytes(buffer))
    return place;
  if (int64_t bytes = getElementBytes(buffer); bytes > 1)
    at = b.op("IMul", {at, b.i32(bytes)});
  place.index = b.op("ShiftRightLogical", {at, b.i32(llvm::Log2_64(size))});
  if (getByteSize(getElementTypeOrSelf(type)) < size)
    place.shift =
        b.op("IMul", {b.op("BitwiseAnd", {at, b.i32(size - 1)}), b.i32(8)});
  return place;
}

Value MemoryConverter::getCell(const Place &place, int64_t step) {
  Value index = step ? b.op("IAdd", {place.index, b.i32(step)}) : place.index;
  if (place.lanes == 1)
    return b.member(place.array, place.cell, index);
  return b.member(
      place.array, place.cell,
      {b.op("ShiftRightLogical", {index, b.i32(llvm::Log2_64(place.lanes))}),
       b.op("BitwiseAnd", {index, b.i32(place.lanes - 1)})});
}

Value MemoryConverter::getGroup(const Place &place) {
  return b.member(place.array, VectorType::get(place.lanes, place.cell),
                  b.op("ShiftRightLogical",
                       {place.index, b.i32(llvm::Log2_64(place.lanes))}));
}

Value MemoryConverter::convert(AddressOp op) {
  return getGroup(locate(op.getBuffer(), op.getIndex(), getCellsType(op)));
}

Value MemoryConverter::loadFromArray(LoadOp op, Type type) {
  Place place = locate(op.getBuffer(), op.getIndex(), type);
  if (isa<VectorType>(type))
    return b.bitcast(b.load(getGroup(place)), type);
  Type integer = b.getIntegerType(getBitWidth(type));
  Value bits = b.load(getCell(place));
  if (place.shift)
    bits = b.op("ShiftRightLogical", {bits, place.shift});
  bits = b.resize(bits, integer);
  if (getByteSize(type) > getByteSize(place.cell)) {
    Value high = b.resize(b.load(getCell(place, 1)), integer);
    bits =
        b.op("BitwiseOr", {bits, b.op("ShiftLeftLogical", {high, b.i64(32)})});
  }
  return b.bitcast(bits, type);
}

/// Other threads may write the rest of a shared word meanwhile, or the same
/// value to this part, so no step changes a bit that ends up as it was.
void MemoryConverter::storePart(const Place &place, Value bits, bool isShared) {
  auto moved = [&](Value part) {
    return b.op("ShiftLeftLogical", {b.resize(part, place.cell), place.shift});
  };
  Value set = moved(bits), cell = getCell(place);
  Value mask = moved(b.i32(llvm::maxUIntN(getBitWidth(bits.getType()))));
  Value kept = b.op("BitwiseOr", {b.op("Not", mask), set});
  if (isShared) {
    atomic("AtomicAnd", cell, kept);
    atomic("AtomicOr", cell, set);
    return;
  }
  b.store(cell,
          b.op("BitwiseOr", {b.op("BitwiseAnd", {b.load(cell), kept}), set}));
}

void MemoryConverter::storeToArray(StoreOp op, Value value) {
  Type type = value.getType();
  Place place = locate(op.getBuffer(), op.getIndex(), type);
  if (auto wide = dyn_cast<VectorType>(type)) {
    Value cells = b.bitcast(value, wide.clone(place.cell));
    return b.store(getGroup(place), cells);
  }
  Value bits = b.bitcast(value, b.getIntegerType(getBitWidth(type)));
  if (place.shift)
    return storePart(place, bits,
                     isa<SharedOp>(op.getBuffer().getDefiningOp()));
  Value cell = getCell(place);
  b.store(cell, b.resize(bits, place.cell));
  if (getByteSize(type) > getByteSize(place.cell)) {
    Value high = b.op("ShiftRightLogical", {bits, b.i64(32)});
    cell = getCell(place, 1);
    b.store(cell, b.resize(high, place.cell));
  }
}

} // namespace sarek
