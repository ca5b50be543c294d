// Types of arguments, as the host sees them. Runtime.h lists their spellings.

#ifndef SAREK_ABI_TYPE_H
#define SAREK_ABI_TYPE_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sarek::abi {

enum class TypeKind : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  C64,
  C128,
  Array,
  Tuple,
  Record,
  Variant
};

struct Type;

struct Member {
  std::string name;
  /// Null for a variant's case without a payload.
  const Type *type = nullptr;
  int64_t offset = 0;
};

/// Types are interned and never freed. A `SarekType` is one of these.
struct Type {
  TypeKind kind = TypeKind::Bool;
  std::string name;
  /// An array has one, its element.
  std::vector<Member> members;
  /// The length of an array.
  int64_t count = 0;
  int64_t size = 0;
  int64_t alignment = 1;
  std::string text;

  /// Whether this is a bool, an integer or a float.
  bool isReal() const { return kind < TypeKind::C64; }
  /// Whether this is neither a real number nor a complex one.
  bool isAggregate() const { return kind >= TypeKind::Array; }
};

/// Returns null for the kind of an aggregate.
const Type *getScalarType(TypeKind kind);

/// The type of a complex number's two parts, or null for any other type.
const Type *getPartType(const Type &type);

/// An aggregate, with its offsets, size and text worked out.
const Type *getAggregateType(TypeKind kind, std::string name,
                             std::vector<Member> members, int64_t count = 0);

/// Returns null, and says why, if `text` is not a type.
const Type *parseType(std::string_view text, std::string &problem);

/// Whether data of type `given` may be passed for `wanted`. An `i` integer is
/// signless here, and takes the `u` one of its width. Aggregates must agree in
/// structure and in the names of their members; their own names do not count.
bool accepts(const Type *wanted, const Type *given);

} // namespace sarek::abi

#endif // SAREK_ABI_TYPE_H
