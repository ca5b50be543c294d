// Defines C structs with the layout of aggregates.

#include "CTypes.h"
#include "sarek-abi/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

namespace sarek {

using abi::concat;
using abi::TypeKind;
using llvm::StringRef;

/// Keywords of C and C++, and macros of the standard headers.
static bool isReserved(StringRef name) {
  static constexpr StringRef kWords =
      " alignas alignof and and_eq asm assert auto bitand bitor bool break "
      "case catch char class co_await co_return co_yield compl complex concept "
      "const const_cast consteval constexpr constinit continue decltype "
      "default delete do double dynamic_cast else enum errno explicit export "
      "extern false float for friend goto if inline int linux long mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq private "
      "protected public register reinterpret_cast requires restrict return "
      "short signed sizeof static static_assert static_cast stderr stdin "
      "stdout struct switch template this thread_local throw true try typedef "
      "typeid typename typeof union unix unsigned using virtual void volatile "
      "while xor xor_eq BUFSIZ EOF I INFINITY NAN NULL ";
  return kWords.contains(" " + name.str() + " ") || name.ends_with("_t") ||
         name.ends_with("_MAX") || name.ends_with("_MIN");
}

/// As near to `wanted` as an identifier can be, and not yet taken.
static std::string makeName(StringRef wanted, llvm::StringSet<> &taken) {
  std::string name;
  for (char c : wanted)
    name += llvm::isAlnum(c) ? c : '_';
  if (name.empty() || !llvm::isAlpha(name.front()))
    name.insert(0, "f");
  while (isReserved(name) || !taken.insert(name).second)
    name += '_';
  return name;
}

std::string CTypes::spellMembers(const abi::Type &type) {
  if (const abi::Type *part = abi::getPartType(type))
    return concat(' ', spell(*part), " re, im;");
  if (type.kind == TypeKind::Array)
    return concat(' ', spell(*type.members.front().type), " at[", type.count,
                  "];");
  std::string text;
  llvm::StringSet<> fields;
  for (auto [i, member] : llvm::enumerate(type.members)) {
    // C has no empty member, but an empty array still aligns what follows.
    if (!member.type || member.type->size == 0)
      continue;
    bool isDisplaced = llvm::any_of(type.members, [](const abi::Member &other) {
      return other.type && other.type->size == 0 && other.type->alignment > 1;
    });
    int64_t alignment =
        member.offset == 0
            ? type.alignment
            : std::min(type.alignment, member.offset & -member.offset);
    text +=
        concat(isDisplaced ? concat(" alignas(", alignment, ")") : "", ' ',
               spell(*member.type), ' ',
               makeName(type.kind == TypeKind::Tuple ? concat(i) : member.name,
                        fields),
               ';');
  }
  if (type.kind != TypeKind::Variant)
    return text;
  return " int32_t tag;" + (text.empty() ? "" : " union {" + text + " } as;");
}

std::string CTypes::spell(const abi::Type &type) {
  if (type.isReal())
    return type.number->cName;
  if (type.size == 0)
    return "char";
  if (auto found = names.find(&type); found != names.end())
    return found->second;
  StringRef kind = type.number                     ? type.number->name
                   : type.kind == TypeKind::Array  ? "array"
                   : type.kind == TypeKind::Tuple  ? "tuple"
                   : type.kind == TypeKind::Record ? "record"
                                                   : "variant";
  std::string members = spellMembers(type);
  std::string name = makeName(
      concat(prefix, '_', type.name.empty() ? kind.str() : type.name), taken);
  definitions += concat("typedef struct {", members, " } ", name,
                        ";\nstatic_assert(sizeof(", name, ") == ", type.size,
                        ", \"the kernel's layout\");\n");
  return names[&type] = name;
}

std::string quoteC(StringRef text) {
  std::string literal = "\"";
  llvm::raw_string_ostream out(literal);
  // '?' could start a trigraph. Octal escapes end after three digits.
  for (unsigned char c : text) {
    if (llvm::isPrint(c) && !StringRef("\"\\?").contains(c))
      out << c;
    else
      out << llvm::format("\\%03o", c);
  }
  return literal + '"';
}

} // namespace sarek
