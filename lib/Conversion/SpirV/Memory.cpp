// Converts a kernel's arguments, arrays and memory accesses to SPIR-V.

#include "Memory.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/WideAccess.h"

namespace sarek {
using spirv::Capability;
using spirv::Decoration;
using spirv::StorageClass;

static constexpr int64_t kSlotBytes = 8;
/// Every device has 128 bytes of push constants.
static constexpr unsigned kMaxPushedSlots = 16;
/// A constant is one instruction, whose length is a 16-bit number.
static constexpr int64_t kMaxTableCells = 65532;
/// NVIDIA's driver compiles an array of this size, but not one of 16,000 bytes.
static constexpr int64_t kSmallStackBytes = 15200;
/// How far the arithmetic of an index is followed.
static constexpr unsigned kMaxIndexDepth = 6;

/// An interface block with one member in each slot.
static Type getBlockType(ArrayRef<Type> members,
                         ArrayRef<Decoration> decorations = {}) {
  auto unit = UnitAttr::get(members.front().getContext());
  SmallVector<spirv::StructType::OffsetInfo> offsets;
  SmallVector<spirv::StructType::MemberDecorationInfo> marks;
  for (uint32_t i = 0; i < members.size(); ++i) {
    offsets.push_back(i * kSlotBytes);
    for (Decoration decoration : decorations)
      marks.emplace_back(i, decoration, unit);
  }
  return spirv::StructType::get(members, offsets, marks,
                                {{Decoration::Block, unit}});
}

static Value toPointer(SpirVBuilder &b, Value address, Type block) {
  return b.op(
      "ConvertUToPtr",
      spirv::PointerType::get(block, StorageClass::PhysicalStorageBuffer),
      address);
}

MemoryConverter::MemoryConverter(SpirVBuilder &b, gpu::GPUFuncOp kernel)
    : b(b), kernel(kernel) {
  loadArguments();
  decorateBuffers();
}

void MemoryConverter::loadArguments() {
  // A narrow scalar is read as 32 bits, which needs no storage feature.
  SmallVector<Type> members;
  for (Type type : kernel.getArgumentTypes()) {
    if (isa<MemRefType>(type))
      type = b.getI64Type();
    members.push_back(getBitWidth(type) < 32 ? b.getI32Type() : type);
  }
  if (members.empty())
    return;
  bool pushed = members.size() <= kMaxPushedSlots;
  Value slots = b.global(
      "slots",
      getBlockType(pushed ? ArrayRef(members) : ArrayRef<Type>(b.getI64Type())),
      StorageClass::PushConstant);
  if (!pushed)
    slots = toPointer(
        b, b.load(b.member(slots, b.getI64Type(), b.i32(0))),
        getBlockType(members, {Decoration::NonWritable, Decoration::Restrict}));
  for (auto [i, argument] : llvm::enumerate(kernel.getArguments())) {
    Value value =
        b.load(b.member(slots, members[i], b.i32(i)), pushed ? 0 : kSlotBytes);
    if (!isa<MemRefType>(argument.getType()))
      value = b.resize(value, b.convertType(argument.getType()));
    b.values.map(argument, value);
  }
}

/// Barriers and fences order only the plain accesses that are `Coherent`.
void MemoryConverter::decorateBuffers() {
  auto buffers =
      llvm::make_filter_range(kernel.getArguments(), [](Value value) {
        return isa<MemRefType>(value.getType());
      });
  // Even an atomic load is an update here.
  auto isWritten = [](Value buffer) {
    return !llvm::all_of(buffer.getUsers(), llvm::IsaPred<LoadOp>);
  };
  bool anyWritten = llvm::any_of(buffers, isWritten);
  bool synchronizes =
      containsOp<FenceOp, gpu::BarrierOp, WarpBarrierOp>(kernel);
  for (BlockArgument buffer : buffers) {
    bool alone = kernel.getArgAttr(buffer.getArgNumber(),
                                   SarekDialect::kNoAlias) != nullptr;
    if (!isWritten(buffer) && (alone || !anyWritten))
      decorations[buffer] = {Decoration::NonWritable, Decoration::Restrict};
    else if (synchronizes)
      decorations[buffer] = {Decoration::Coherent};
  }
}

Value MemoryConverter::getPointer(BlockArgument buffer, Value index,
                                  Type type) {
  unsigned width = getBitWidth(getElementTypeOrSelf(type));
  if (width == 8)
    b.require(Capability::StorageBuffer8BitAccess, VulkanFeature::Storage8,
              "8-bit values in buffers");
  else if (width == 16)
    b.require(Capability::StorageBuffer16BitAccess, VulkanFeature::Storage16,
              "16-bit values in buffers");
  Value offset = b.values.lookup(index);
  if (int64_t size = getByteSize(getElementTypeOrSelf(buffer)); size > 1)
    offset = b.op("IMul", {offset, b.i64(size)});
  Value address = b.op("IAdd", {b.values.lookup(buffer), offset});
  Value block =
      toPointer(b, address, getBlockType(type, decorations.lookup(buffer)));
  return b.member(block, type, b.i32(0));
}

/// How many of the low bits of `index` are known to be zero.
static unsigned countLowZeros(Value index, unsigned depth = 0) {
  if (std::optional<int64_t> constant = getConstant(index))
    return llvm::countr_zero(static_cast<uint64_t>(*constant));
  Operation *op = index.getDefiningOp();
  if (!op || depth == kMaxIndexDepth)
    return 0;
  auto of = [&](unsigned i) {
    return countLowZeros(op->getOperand(i), depth + 1);
  };
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return of(0);
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return std::min(of(0), of(1));
  if (isa<arith::MulIOp>(op))
    return of(0) + of(1);
  if (isa<arith::ShLIOp>(op))
    return of(0) + getConstant(op->getOperand(1)).value_or(0);
  return 0;
}

/// More than the type's own lets a driver merge neighbouring accesses.
int64_t MemoryConverter::getAlignment(BlockArgument buffer, Value index,
                                      Type type) {
  auto base = kernel.getArgAttrOfType<IntegerAttr>(buffer.getArgNumber(),
                                                   SarekDialect::kAlign);
  int64_t own = countLanes(type) * getByteSize(getElementTypeOrSelf(type));
  if (!base)
    return own;
  int64_t ofOffset = getByteSize(getElementTypeOrSelf(buffer))
                     << std::min(countLowZeros(index), 16U);
  return std::max(own, std::min(base.getInt(), ofOffset));
}

/// The bytes in a cell: those of every access, or else a word's.
static int64_t getCellBytes(Value array) {
  int64_t element = getByteSize(getElementTypeOrSelf(array));
  llvm::SmallDenseSet<int64_t> sizes;
  for (Operation *access : array.getUsers())
    sizes.insert(getAccessUnit(access) * element);
  return sizes.size() == 1 ? *sizes.begin() : 4;
}

/// The most cells that one access takes as a vector. Local arrays and tables
/// gain nothing by that.
static int64_t getGroupLanes(Value array) {
  int64_t lanes = 1, cellBytes = getCellBytes(array);
  if (array.getDefiningOp<SharedOp>())
    for (Operation *access : array.getUsers())
      if (Type type = getAccessedType(access);
          getByteSize(getElementTypeOrSelf(type)) == cellBytes)
        lanes = std::max(lanes, countLanes(type));
  return lanes;
}

void fitWideAccesses(gpu::GPUFuncOp kernel) {
  simplifyWideValues(kernel);
  SmallVector<Operation *> misfits;
  kernel.walk([&](Operation *op) {
    if (!isa<SharedOp, LocalOp, TableOp>(op))
      return;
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
  int64_t bytes =
      memref.getNumElements() * getByteSize(memref.getElementType());
  int64_t count = std::max<int64_t>(llvm::divideCeil(bytes, cellBytes), 1);
  IntegerType cell = b.getIntegerType(8 * cellBytes);
  Type type = spirv::ArrayType::get(cell, count);
  if (int64_t lanes = getGroupLanes(buffer); lanes > 1)
    type = spirv::ArrayType::get(VectorType::get(lanes, cell),
                                 llvm::divideCeil(count, lanes));
  if (isa<SharedOp>(array))
    return b.global("shared", type, StorageClass::Workgroup);
  auto table = dyn_cast<TableOp>(array);
  if (int64_t total = getLocalBytes(kernel);
      !table && b.arch.has(VulkanFeature::SmallStack) &&
      total > kSmallStackBytes)
    b.refuse(Refusal::Unsupported)
        << "a thread's local arrays and stacks need " << total
        << " bytes, but this Vulkan driver allows " << kSmallStackBytes
        << " ('small_stack')";
  if (!table)
    return b.variable(type);
  if (count > kMaxTableCells)
    b.refuse(Refusal::Limit)
        << "a constant array of " << count << " elements is more than the "
        << kMaxTableCells << " that SPIR-V allows; pass it as an argument";
  return b.variable(type, getCells(table, cell, count));
}

/// The low 32 bits of `index`, with as little 64-bit arithmetic as can be.
Value MemoryConverter::narrowIndex(Value index, unsigned depth) {
  if (std::optional<int64_t> constant = getConstant(index))
    return b.i32(*constant);
  Operation *op = depth < kMaxIndexDepth ? index.getDefiningOp() : nullptr;
  if (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op))
    return b.resize(b.values.lookup(op->getOperand(0)), b.getI32Type(),
                    isa<arith::ExtSIOp>(op));
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return b.resize(b.values.lookup(index), b.getI32Type());
  StringRef name = isa<arith::AddIOp>(op)   ? "IAdd"
                   : isa<arith::SubIOp>(op) ? "ISub"
                                            : "IMul";
  return b.op(name, {narrowIndex(op->getOperand(0), depth + 1),
                     narrowIndex(op->getOperand(1), depth + 1)});
}

MemoryConverter::Place MemoryConverter::locate(Value buffer, Value index,
                                               Type type) {
  Value array = b.values.lookup(buffer), at = narrowIndex(index);
  Type cells = cast<spirv::PointerType>(array.getType()).getPointeeType();
  Type group = cast<spirv::ArrayType>(cells).getElementType();
  Place place{array, getElementTypeOrSelf(group), countLanes(group), at};
  int64_t size = getByteSize(place.cell);
  if (size == getByteSize(getElementTypeOrSelf(buffer)))
    return place;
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

Value MemoryConverter::convert(LoadOp op) {
  Type type = b.convertType(op.getType());
  if (auto buffer = dyn_cast<BlockArgument>(op.getBuffer()))
    return b.load(getPointer(buffer, op.getIndex(), type),
                  getAlignment(buffer, op.getIndex(), type));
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

void MemoryConverter::convert(StoreOp op) {
  Value value = b.values.lookup(op.getValue());
  Type type = value.getType();
  if (auto buffer = dyn_cast<BlockArgument>(op.getBuffer()))
    return b.store(getPointer(buffer, op.getIndex(), type), value,
                   getAlignment(buffer, op.getIndex(), type));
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

Value MemoryConverter::atomic(StringRef name, Value pointer,
                              ValueRange operands) {
  auto type = cast<spirv::PointerType>(pointer.getType());
  bool isShared = type.getStorageClass() == StorageClass::Workgroup;
  if (type.getPointeeType().isInteger(64))
    b.require(Capability::Int64Atomics,
              isShared ? VulkanFeature::SharedInt64Atomics
                       : VulkanFeature::Int64Atomics,
              "64-bit atomics");
  SmallVector<NamedAttribute> attributes{
      b.scope("memory_scope",
              isShared ? spirv::Scope::Workgroup : spirv::Scope::Device)};
  auto relax = [&](StringRef semantics) {
    attributes.push_back(b.semantics(semantics, spirv::MemorySemantics::None));
  };
  if (operands.size() == 1) {
    relax("semantics");
  } else {
    relax("equal_semantics");
    relax("unequal_semantics");
  }
  Values all{pointer};
  llvm::append_range(all, operands);
  return b.op(name, type.getPointeeType(), all, attributes);
}

Value MemoryConverter::convert(AtomicOp op) {
  // In the order of `AtomicKind`. The dialect has no atomic load or store, so
  // those are an `or` with zero and an exchange.
  static constexpr StringLiteral kInstructions[] = {"AtomicIAdd",
                                                    "AtomicISub",
                                                    "AtomicSMin",
                                                    "AtomicSMax",
                                                    "AtomicUMin",
                                                    "AtomicUMax",
                                                    "AtomicAnd",
                                                    "AtomicOr",
                                                    "AtomicXor",
                                                    "AtomicExchange",
                                                    "AtomicCompareExchange",
                                                    "AtomicOr",
                                                    "AtomicExchange"};
  StringRef name = kInstructions[static_cast<size_t>(op.getKind())];
  Type element = getElementTypeOrSelf(op.getBuffer());
  Type type = b.getIntegerType(getBitWidth(element));
  if (element.isF32() && op.getKind() == AtomicKind::Add) {
    b.require(Capability::AtomicFloat32AddEXT);
    name = "EXT.AtomicFAdd";
    type = element;
  }
  // SPIR-V takes the new value before the expected one.
  Values operands;
  for (Value value : llvm::reverse(op.getValues()))
    operands.push_back(b.bitcast(b.values.lookup(value), type));
  if (operands.empty())
    operands.push_back(b.constant(type, 0));
  Value index = op.getIndices().front();
  auto buffer = dyn_cast<BlockArgument>(op.getBuffer());
  Value pointer = buffer ? getPointer(buffer, index, type)
                         : getCell(locate(op.getBuffer(), index, type));
  return b.bitcast(atomic(name, pointer, operands), element);
}

} // namespace sarek
