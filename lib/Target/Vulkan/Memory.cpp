// Converts a kernel's arguments, its accesses to them, and atomics to SPIR-V.

#include "Memory.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {
using spirv::Capability;
using spirv::Decoration;
using spirv::StorageClass;

static constexpr int64_t kSlotBytes = 8;
/// Every device has 128 bytes of push constants.
static constexpr unsigned kMaxPushedSlots = 16;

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
  bool synchronizes = containsOp<OrderingOpInterface>(kernel);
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
  if (int64_t size = getElementBytes(buffer); size > 1)
    offset = b.op("IMul", {offset, b.i64(size)});
  Value address = b.op("IAdd", {b.values.lookup(buffer), offset});
  SmallVector<Decoration, 2> marks = decorations.lookup(buffer);
  bool isListed =
      b.hasMemoryModel && llvm::is_contained(marks, Decoration::Coherent);
  if (isListed)
    marks.clear();
  Value pointer = b.member(toPointer(b, address, getBlockType(type, marks)),
                           type, b.i32(0));
  if (isListed)
    b.coherent.insert(pointer);
  return pointer;
}

/// More than the type's own lets a driver merge neighbouring accesses.
int64_t MemoryConverter::getAlignment(BlockArgument buffer, Value index,
                                      Type type) {
  auto base = kernel.getArgAttrOfType<IntegerAttr>(buffer.getArgNumber(),
                                                   SarekDialect::kAlign);
  int64_t own = countLanes(type) * getByteSize(getElementTypeOrSelf(type));
  if (!base)
    return own;
  int64_t ofOffset =
      getElementBytes(buffer)
      << std::min(indices.getLowWord(index).countLowZeros(), 16U);
  return std::max(own, std::min(base.getInt(), ofOffset));
}

Value MemoryConverter::convert(LoadOp op) {
  Type type = b.convertType(op.getType());
  auto buffer = dyn_cast<BlockArgument>(op.getBuffer());
  if (!buffer)
    return loadFromArray(op, type);
  return b.load(getPointer(buffer, op.getIndex(), type),
                getAlignment(buffer, op.getIndex(), type));
}

void MemoryConverter::convert(StoreOp op) {
  Value value = b.values.lookup(op.getValue());
  auto buffer = dyn_cast<BlockArgument>(op.getBuffer());
  if (!buffer)
    return storeToArray(op, value);
  b.store(getPointer(buffer, op.getIndex(), value.getType()), value,
          getAlignment(buffer, op.getIndex(), value.getType()));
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
