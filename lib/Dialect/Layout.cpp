// Which types kernels compute with, and how they lie in memory.

#include "sarek/Dialect/Layout.h"
#include "sarek-abi/NumberTypes.h"
#include "sarek/Dialect/NumberTypes.h"

namespace sarek {

using abi::TypeKind;
using abi::TypeLayout;

/// Several floats have one size. Their formats tell them apart.
static const abi::NumberType *findFloatType(FloatType type) {
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  int fractionBits = APFloat::semanticsPrecision(semantics) - 1;
  for (const abi::NumberType &number : abi::getNumberTypes())
    if (number.kind == TypeKind::Float &&
        number.format.fractionBits == fractionBits &&
        number.format.getBias() == APFloat::semanticsMaxExponent(semantics) &&
        number.format.getBias() == 1 - APFloat::semanticsMinExponent(semantics))
      return &number;
  return nullptr;
}

const abi::NumberType *findNumberType(Type type, bool makeUnsigned) {
  if (auto real = dyn_cast<FloatType>(type))
    return findFloatType(real);
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    return isa<FloatType>(part) && isScalar(part)
               ? abi::findNumberType(TypeKind::Complex, 2 * getByteSize(part))
               : nullptr;
  }
  if (type.isSignlessInteger(1))
    return abi::findNumberType(TypeKind::Bool, 1);
  if (!type.isIntOrIndex() || getBitWidth(type) % 8 != 0)
    return nullptr;
  bool isUnsigned = makeUnsigned || type.isUnsignedInteger();
  return abi::findNumberType(isUnsigned ? TypeKind::Unsigned : TypeKind::Signed,
                             getBitWidth(type) / 8);
}

bool isScalar(Type type) {
  return !isa<ComplexType>(type) && findNumberType(type);
}

bool isAggregate(Type type) {
  return isa<TupleType, RecordType, ArrayType, VariantType>(type) ||
         (isa<ComplexType>(type) && findNumberType(type));
}

bool isData(Type type) {
  return isScalar(type) || isAggregate(type) || isa<VarType>(type);
}

bool hasTypeVariable(Type type) {
  return type.walk([](VarType) { return WalkResult::interrupt(); })
      .wasInterrupted();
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

static TypeLayout getLayout(Type type);

/// Fills `members` with the layouts of the members. An array gets only one.
static TypeLayout layOut(Type aggregate, SmallVectorImpl<TypeLayout> &members) {
  bool isArray = isa<ArrayType>(aggregate);
  int64_t count = getMemberCount(aggregate);
  for (int64_t i = 0; i < (isArray ? 1 : count); ++i)
    members.push_back(getLayout(getMemberType(aggregate, i)));
  TypeKind kind = isArray                       ? TypeKind::Array
                  : isa<VariantType>(aggregate) ? TypeKind::Variant
                                                : TypeKind::Record;
  return abi::layOut(kind, members, count);
}

static TypeLayout getLayout(Type type) {
  if (const abi::NumberType *number = findNumberType(type))
    return number->getLayout();
  if (!isAggregate(type))
    return {isa<NoneType>(type) ? 0 : 1};
  SmallVector<TypeLayout, 8> members;
  return layOut(type, members);
}

int64_t getByteSize(Type type) { return getLayout(type).size; }

int64_t getAlignment(Type type) { return getLayout(type).alignment; }

int64_t getMemberOffset(Type aggregate, int64_t position) {
  SmallVector<TypeLayout, 8> members;
  layOut(aggregate, members);
  return isa<ArrayType>(aggregate) ? position * members.front().size
                                   : members[position].offset;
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
