// The layout of aggregates in memory, which is that of C. The compiler, the
// runtime and Python all take their sizes and offsets from here.

#ifndef SAREK_ABI_LAYOUT_H
#define SAREK_ABI_LAYOUT_H

#include <algorithm>
#include <cstdint>
#include <span>

namespace sarek::abi {

enum class TypeKind : uint8_t {
  Bool,
  Signed,
  Unsigned,
  Float,
  Complex,
  Array,
  Tuple,
  Record,
  Variant
};

/// All three numbers are in bytes.
struct TypeLayout {
  int64_t size = 0;
  int64_t alignment = 1;
  /// Where a member lies in its aggregate.
  int64_t offset = 0;
};

/// Returns the layout of an aggregate, and sets the offset of each member. An
/// array is `count` times its one member. A variant is an i32 tag and then a
/// union of its members, of which those without a payload are empty.
inline TypeLayout layOut(TypeKind kind, std::span<TypeLayout> members,
                         int64_t count = 0) {
  auto roundUp = [](int64_t size, int64_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
  };
  bool isVariant = kind == TypeKind::Variant;
  TypeLayout whole = isVariant ? TypeLayout{4, 4} : TypeLayout{};
  for (const TypeLayout &member : members)
    whole.alignment = std::max(whole.alignment, member.alignment);
  for (TypeLayout &member : members) {
    member.offset =
        isVariant ? whole.alignment : roundUp(whole.size, member.alignment);
    whole.size = std::max(whole.size, member.offset + member.size);
  }
  whole.size = roundUp(whole.size, whole.alignment);
  if (kind == TypeKind::Array)
    whole.size *= count;
  return whole;
}

} // namespace sarek::abi

#endif // SAREK_ABI_LAYOUT_H
