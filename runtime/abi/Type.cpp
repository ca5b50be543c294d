// Interns types, and works out their layout and spelling.

#include "sarek-abi/Type.h"
#include "Spelling.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace sarek::abi {

static Type makeScalar(TypeKind kind, const char *text, int64_t size) {
  return {.kind = kind,
          .size = size,
          .alignment = kind >= TypeKind::C64 ? size / 2 : size,
          .text = text};
}

const Type *getScalarType(TypeKind kind) {
  using enum TypeKind;
  // Never destroyed: other static destructors may still use types.
  static const auto *scalars = new std::vector<Type>{
      makeScalar(Bool, "bool", 1), makeScalar(I8, "i8", 1),
      makeScalar(I16, "i16", 2),   makeScalar(I32, "i32", 4),
      makeScalar(I64, "i64", 8),   makeScalar(U8, "u8", 1),
      makeScalar(U16, "u16", 2),   makeScalar(U32, "u32", 4),
      makeScalar(U64, "u64", 8),   makeScalar(F16, "f16", 2),
      makeScalar(BF16, "bf16", 2), makeScalar(F32, "f32", 4),
      makeScalar(F64, "f64", 8),   makeScalar(C64, "c64", 8),
      makeScalar(C128, "c128", 16)};
  return kind < Array ? &(*scalars)[static_cast<size_t>(kind)] : nullptr;
}

const Type *getPartType(const Type &type) {
  if (type.isReal() || type.isAggregate())
    return nullptr;
  return getScalarType(type.kind == TypeKind::C64 ? TypeKind::F32
                                                  : TypeKind::F64);
}

static std::string spellName(const std::string &name) {
  if (!name.empty() && std::ranges::all_of(name, isNameCharacter))
    return name;
  std::string text = "\"";
  for (char c : name)
    text += concat(c == '"' || c == '\\' ? "\\" : "", c);
  return text + '"';
}

static std::string spell(const Type &type) {
  if (type.kind == TypeKind::Array)
    return concat('[', type.count, ']', type.members.front().type->text);
  auto spellMember = [&](const Member &member) {
    if (type.kind == TypeKind::Tuple)
      return member.type->text;
    std::string name = spellName(member.name);
    return member.type ? concat(name, ':', member.type->text) : name;
  };
  std::string members = join(type.members, spellMember, ",");
  if (type.kind == TypeKind::Tuple)
    return concat('(', members, ')');
  std::string name = type.name.empty() ? "" : spellName(type.name);
  return type.kind == TypeKind::Record ? concat(name, '{', members, '}')
                                       : concat(name, '<', members, '>');
}

static int64_t roundUp(int64_t size, int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

static void layOutVariant(Type &type) {
  constexpr int64_t kTagBytes = 4;
  int64_t offset = roundUp(kTagBytes, type.alignment);
  type.alignment = std::max(type.alignment, kTagBytes);
  type.size = offset;
  for (Member &member : type.members) {
    member.offset = offset;
    if (member.type)
      type.size = std::max(type.size, offset + member.type->size);
  }
}

static void layOut(Type &type) {
  for (const Member &member : type.members)
    if (member.type)
      type.alignment = std::max(type.alignment, member.type->alignment);
  if (type.kind == TypeKind::Variant) {
    layOutVariant(type);
  } else {
    for (Member &member : type.members) {
      member.offset = roundUp(type.size, member.type->alignment);
      type.size = member.offset + member.type->size;
    }
  }
  type.size = roundUp(type.size, type.alignment);
  if (type.kind == TypeKind::Array)
    type.size *= type.count;
}

const Type *getAggregateType(TypeKind kind, std::string name,
                             std::vector<Member> members, int64_t count) {
  struct Table {
    std::mutex mutex;
    std::unordered_map<std::string, Type> types;
  };
  static auto *table = new Table;

  Type type{kind, std::move(name), std::move(members), count};
  if (kind == TypeKind::Array || kind == TypeKind::Tuple) {
    // These names are not spelled, so they must not tell types apart.
    type.name.clear();
    for (Member &member : type.members)
      member.name.clear();
  }
  layOut(type);
  std::string text = type.text = spell(type);
  std::scoped_lock lock(table->mutex);
  return &table->types.try_emplace(std::move(text), std::move(type))
              .first->second;
}

static TypeKind toSignless(TypeKind kind) {
  switch (kind) {
  case TypeKind::U8:
    return TypeKind::I8;
  case TypeKind::U16:
    return TypeKind::I16;
  case TypeKind::U32:
    return TypeKind::I32;
  case TypeKind::U64:
    return TypeKind::I64;
  default:
    return kind;
  }
}

// Each shared library that links this file has a table of its own, so equal
// types may have different addresses.
bool accepts(const Type *wanted, const Type *given) {
  if (wanted == given)
    return true;
  if (!wanted || !given)
    return false;
  if (wanted->kind != given->kind)
    return wanted->kind == toSignless(given->kind);
  return wanted->count == given->count &&
         std::ranges::equal(wanted->members, given->members,
                            [](const Member &lhs, const Member &rhs) {
                              return lhs.name == rhs.name &&
                                     accepts(lhs.type, rhs.type);
                            });
}

} // namespace sarek::abi
