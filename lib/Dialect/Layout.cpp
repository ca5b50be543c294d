// Which types kernels compute with, and how they lie in memory.

#include "sarek/Dialect/Layout.h"

namespace sarek {

bool isScalar(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth()) ||
           integer.isSignlessInteger(1);
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      type);
}

bool isAggregate(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(complex.getElementType());
  return isa<TupleType, RecordType, ArrayType, VariantType>(type);
}

bool isData(Type type) {
  return isScalar(type) || isAggregate(type) || isa<VarType>(type);
}

Type toSignless(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

unsigned getBitWidth(Type scalar) {
  return scalar.isIndex() ? 64 : scalar.getIntOrFloatBitWidth();
}

int64_t getMemberCount(Type aggregate) {
  if (auto array = dyn_cast<ArrayType>(aggregate))
    return array.getSize();
  if (auto tuple = dyn_cast<TupleType>(aggregate))
    return std::ssize(tuple.getMembers());
  if (auto record = dyn_cast<RecordType>(aggregate))
    return std::ssize(record.getMembers());
  if (auto variant = dyn_cast<VariantType>(aggregate))
    return std::ssize(variant.getMembers());
  return 2;
}

Type getMemberType(Type aggregate, int64_t position) {
  if (auto array = dyn_cast<ArrayType>(aggregate))
    return array.getElement();
  if (auto tuple = dyn_cast<TupleType>(aggregate))
    return tuple.getMembers()[position];
  if (auto record = dyn_cast<RecordType>(aggregate))
    return record.getMembers()[position];
  if (auto variant = dyn_cast<VariantType>(aggregate))
    return variant.getMembers()[position];
  return cast<ComplexType>(aggregate).getElementType();
}

namespace {
struct Extent {
  int64_t size = 0;
  int64_t alignment = 1;

  /// Appends a member as C does, and returns its offset.
  int64_t append(Extent member) {
    alignment = std::max(alignment, member.alignment);
    size = padTo(member.alignment) + member.size;
    return size - member.size;
  }

  int64_t padTo(int64_t multiple) const {
    return (size + multiple - 1) / multiple * multiple;
  }
};
} // namespace

static constexpr Extent kTag{4, 4};

static Extent getExtent(Type type);

static Extent getUnionExtent(VariantType variant) {
  Extent all;
  for (Type payload : variant.getMembers()) {
    Extent extent = getExtent(payload);
    all.size = std::max(all.size, extent.size);
    all.alignment = std::max(all.alignment, extent.alignment);
  }
  return all;
}

static Extent getExtent(Type type) {
  if (isScalar(type)) {
    int64_t bytes = (getBitWidth(type) + 7) / 8;
    return {bytes, bytes};
  }
  if (!isAggregate(type))
    return {isa<NoneType>(type) ? 0 : 1, 1};
  if (auto array = dyn_cast<ArrayType>(type)) {
    Extent element = getExtent(array.getElement());
    return {element.size * array.getSize(), element.alignment};
  }
  Extent extent;
  if (auto variant = dyn_cast<VariantType>(type)) {
    extent.append(kTag);
    extent.append(getUnionExtent(variant));
  } else {
    for (int64_t i = 0, count = getMemberCount(type); i < count; ++i)
      extent.append(getExtent(getMemberType(type, i)));
  }
  return {extent.padTo(extent.alignment), extent.alignment};
}

int64_t getByteSize(Type type) { return getExtent(type).size; }

int64_t getAlignment(Type type) { return getExtent(type).alignment; }

int64_t getMemberOffset(Type aggregate, int64_t position) {
  if (auto array = dyn_cast<ArrayType>(aggregate))
    return position * getByteSize(array.getElement());
  if (auto variant = dyn_cast<VariantType>(aggregate))
    return kTag.padTo(getUnionExtent(variant).alignment);
  Extent extent;
  int64_t offset = 0;
  for (int64_t i = 0; i <= position; ++i)
    offset = extent.append(getExtent(getMemberType(aggregate, i)));
  return offset;
}

static ArrayRef<StringAttr> getMemberNames(Type aggregate) {
  if (auto record = dyn_cast<RecordType>(aggregate))
    return record.getNames();
  if (auto variant = dyn_cast<VariantType>(aggregate))
    return variant.getNames();
  return {};
}

std::optional<int64_t> findMember(Type aggregate, StringRef name) {
  for (auto [position, member] : llvm::enumerate(getMemberNames(aggregate)))
    if (member == name)
      return position;
  return std::nullopt;
}

FailureOr<Type> resolvePath(Type type, ArrayAttr path,
                            SmallVectorImpl<PathStep> &steps,
                            function_ref<InFlightDiagnostic()> error) {
  for (Attribute entry : path) {
    if (!isa<TupleType, RecordType, ArrayType>(type))
      return error() << "cannot take a member of " << type;
    std::optional<int64_t> position;
    if (auto name = dyn_cast<StringAttr>(entry)) {
      position = findMember(type, name);
      if (!position)
        return error() << type << " has no field " << name;
    } else if (auto number = dyn_cast<IntegerAttr>(entry)) {
      if (number.getValue().uge(getMemberCount(type)))
        return error() << type << " has no member "
                       << number.getValue().getSExtValue() << "; it has "
                       << getMemberCount(type);
      position = number.getValue().getZExtValue();
    } else if (!isa<UnitAttr>(entry) || !isa<ArrayType>(type)) {
      return error() << "only an array takes a run-time position, not " << type;
    }
    steps.push_back({type, position});
    type = getMemberType(type, position.value_or(0));
  }
  return type;
}

Attribute getSharedMemorySpace(MLIRContext *context) {
  return gpu::AddressSpaceAttr::get(context, gpu::AddressSpace::Workgroup);
}

bool isSharedMemory(MemRefType type) {
  return type.getMemorySpace() == getSharedMemorySpace(type.getContext());
}

} // namespace sarek
