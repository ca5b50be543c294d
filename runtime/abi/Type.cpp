// Interns types, and works out their layout and spelling.

#include "sarek-abi/Type.h"
#include "Reading.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace sarek::abi {

const Type *getScalarType(std::string_view name) {
  // This is never destroyed, since other static destructors may use types.
  static const auto *scalars = [] {
    auto *types = new std::vector<Type>;
    for (const NumberType &number : getNumberTypes())
      types->push_back({.kind = number.kind,
                        .size = number.size,
                        .alignment = number.getLayout().alignment,
                        .text = number.name,
                        .number = &number});
    return types;
  }();
  auto found = std::ranges::find(*scalars, name, &Type::text);
  return found == scalars->end() ? nullptr : &*found;
}

const Type *getPartType(const Type &type) {
  if (type.kind != TypeKind::Complex)
    return nullptr;
  return getScalarType(findNumberType(TypeKind::Float, type.size / 2)->name);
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

static void setLayout(Type &type) {
  std::vector<TypeLayout> layouts(type.members.size());
  for (size_t i = 0; i < layouts.size(); ++i)
    if (const Type *member = type.members[i].type)
      layouts[i] = {member->size, member->alignment};
  TypeLayout whole = layOut(type.kind, layouts, type.count);
  type.size = whole.size;
  type.alignment = whole.alignment;
  for (size_t i = 0; i < layouts.size(); ++i)
    type.members[i].offset = layouts[i].offset;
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
  setLayout(type);
  std::string text = type.text = spell(type);
  std::scoped_lock lock(table->mutex);
  return &table->types.try_emplace(std::move(text), std::move(type))
              .first->second;
}

// Each shared library that links this file has a table of its own, so equal
// types may have different addresses.
bool accepts(const Type *wanted, const Type *given) {
  if (wanted == given)
    return true;
  if (!wanted || !given)
    return false;
  if (wanted->kind == TypeKind::Signed && given->kind == TypeKind::Unsigned)
    return wanted->size == given->size;
  if (wanted->number)
    return wanted->text == given->text;
  return wanted->kind == given->kind && wanted->count == given->count &&
         std::ranges::equal(wanted->members, given->members,
                            [](const Member &lhs, const Member &rhs) {
                              return lhs.name == rhs.name &&
                                     accepts(lhs.type, rhs.type);
                            });
}

} // namespace sarek::abi
