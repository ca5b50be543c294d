// Converts between the compiler's types and the host's.

#include "sarek/Compiler/Compiler.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

using abi::TypeKind;

Type fromAbiType(const abi::Type *type, MLIRContext *context) {
  Builder builder(context);
  SmallVector<StringAttr> names;
  SmallVector<Type> members;
  for (const abi::Member &member : type->members) {
    names.push_back(builder.getStringAttr(member.name));
    members.push_back(member.type ? fromAbiType(member.type, context)
                                  : builder.getNoneType());
  }
  auto width = static_cast<unsigned>(8 * type->size);
  switch (type->kind) {
  case TypeKind::Bool:
    return builder.getI1Type();
  case TypeKind::I8:
  case TypeKind::I16:
  case TypeKind::I32:
  case TypeKind::I64:
    return builder.getIntegerType(width);
  case TypeKind::U8:
  case TypeKind::U16:
  case TypeKind::U32:
  case TypeKind::U64:
    return builder.getIntegerType(width, /*isSigned=*/false);
  case TypeKind::F16:
    return builder.getF16Type();
  case TypeKind::BF16:
    return builder.getBF16Type();
  case TypeKind::F32:
    return builder.getF32Type();
  case TypeKind::F64:
    return builder.getF64Type();
  case TypeKind::C64:
  case TypeKind::C128:
    return ComplexType::get(fromAbiType(abi::getPartType(*type), context));
  case TypeKind::Array:
    return ArrayType::get(context, type->count, members.front());
  case TypeKind::Tuple:
    return TupleType::get(context, members);
  case TypeKind::Record:
    return RecordType::get(context, builder.getStringAttr(type->name), names,
                           members);
  case TypeKind::Variant:
    return VariantType::get(context, builder.getStringAttr(type->name), names,
                            members);
  }
  llvm_unreachable("unknown kind of type");
}

static TypeKind getScalarKind(Type type) {
  if (auto pair = dyn_cast<ComplexType>(type))
    return pair.getElementType().isF32() ? TypeKind::C64 : TypeKind::C128;
  if (type.isBF16())
    return TypeKind::BF16;
  if (type.isInteger(1))
    return TypeKind::Bool;
  unsigned size = llvm::Log2_64(getByteSize(type));
  if (isa<FloatType>(type))
    return std::array{TypeKind::F16, TypeKind::F32, TypeKind::F64}[size - 1];
  if (type.isUnsignedInteger())
    return std::array{TypeKind::U8, TypeKind::U16, TypeKind::U32,
                      TypeKind::U64}[size];
  return std::array{TypeKind::I8, TypeKind::I16, TypeKind::I32,
                    TypeKind::I64}[size];
}

template <typename NamedType>
static const abi::Type *toNamedType(TypeKind kind, NamedType type) {
  std::vector<abi::Member> members;
  for (auto [name, member] : llvm::zip(type.getNames(), type.getMembers()))
    members.push_back(
        {name.str(), isa<NoneType>(member) ? nullptr : toAbiType(member)});
  return abi::getAggregateType(kind, type.getName().str(), members);
}

const abi::Type *toAbiType(Type type, bool makeUnsigned) {
  if (makeUnsigned && !type.isInteger(1))
    type = Builder(type.getContext()).getIntegerType(getBitWidth(type), false);
  if (auto record = dyn_cast<RecordType>(type))
    return toNamedType(TypeKind::Record, record);
  if (auto variant = dyn_cast<VariantType>(type))
    return toNamedType(TypeKind::Variant, variant);
  if (auto array = dyn_cast<ArrayType>(type))
    return abi::getAggregateType(TypeKind::Array, "",
                                 {{"", toAbiType(array.getElement())}},
                                 array.getSize());
  auto tuple = dyn_cast<TupleType>(type);
  if (!tuple)
    return abi::getScalarType(getScalarKind(type));
  std::vector<abi::Member> members;
  for (Type member : tuple.getMembers())
    members.push_back({"", toAbiType(member)});
  return abi::getAggregateType(TypeKind::Tuple, "", members);
}

} // namespace sarek
