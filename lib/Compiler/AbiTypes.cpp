// Converts between the compiler's types and the host's.

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "sarek/Compiler/Compiler.h"
#include "sarek/Dialect/NumberTypes.h"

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
  case TypeKind::Signed:
    return builder.getIntegerType(width);
  case TypeKind::Unsigned:
    return builder.getIntegerType(width, /*isSigned=*/false);
  case TypeKind::Float:
    return *arith::parseFloatType(context, type->text);
  case TypeKind::Complex:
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

template <typename NamedType>
static const abi::Type *toNamedType(TypeKind kind, NamedType type) {
  std::vector<abi::Member> members;
  for (auto [name, member] : llvm::zip(type.getNames(), type.getMembers()))
    members.push_back(
        {name.str(), isa<NoneType>(member) ? nullptr : toAbiType(member)});
  return abi::getAggregateType(kind, type.getName().str(), members);
}

const abi::Type *toAbiType(Type type, bool makeUnsigned) {
  if (const abi::NumberType *number = findNumberType(type, makeUnsigned))
    return abi::getScalarType(number->name);
  if (auto record = dyn_cast<RecordType>(type))
    return toNamedType(TypeKind::Record, record);
  if (auto variant = dyn_cast<VariantType>(type))
    return toNamedType(TypeKind::Variant, variant);
  if (auto array = dyn_cast<ArrayType>(type))
    return abi::getAggregateType(TypeKind::Array, "",
                                 {{"", toAbiType(array.getElement())}},
                                 array.getSize());
  std::vector<abi::Member> members;
  for (Type member : cast<TupleType>(type).getMembers())
    members.push_back({"", toAbiType(member)});
  return abi::getAggregateType(TypeKind::Tuple, "", members);
}

} // namespace sarek
