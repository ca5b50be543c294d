// Types of arguments, as the host sees them. Runtime.h lists their spellings.

#ifndef SAREK_ABI_TYPE_H
#define SAREK_ABI_TYPE_H

#include "sarek-abi/NumberTypes.h"

#include <string>
#include <vector>

namespace sarek::abi {

struct Type;

struct Member {
  std::string name;
  /// This is null for a variant's case that has no payload.
  const Type *type = nullptr;
  int64_t offset = 0;
};

/// Types are interned and never freed. A `SarekType` is one of these.
struct Type {
  TypeKind kind = TypeKind::Bool;
  std::string name;
  /// An array has one member, which is its element.
  std::vector<Member> members;
  /// The length of an array.
  int64_t count = 0;
  int64_t size = 0;
  int64_t alignment = 1;
  std::string text;
  /// The row in the table of number types. It is null for an aggregate.
  const NumberType *number = nullptr;

  /// Whether this is an integer or a bool.
  bool isInteger() const { return kind < TypeKind::Float; }
  /// Whether this is a bool, an integer or a float.
  bool isReal() const { return kind < TypeKind::Complex; }
  /// Whether this is neither a real number nor a complex one.
  bool isAggregate() const { return kind >= TypeKind::Array; }
};

/// Returns the number type of this name, or null if there is none.
const Type *getScalarType(std::string_view name);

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
