// Walks two arrays number by number.

#include "sarek-run/Comparison.h"
#include "sarek-abi/Text.h"

#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>

namespace sarek::tools {

using abi::TypeKind;

static uint64_t readBits(std::string_view bytes, size_t offset, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + offset, size);
  return bits;
}

static double toDouble(const abi::Type &type, uint64_t bits) {
  return type.number->format.decode(bits);
}

static std::string spell(const abi::Type &type, uint64_t bits) {
  if (type.kind == TypeKind::Signed) {
    auto unused = static_cast<int>(64 - 8 * type.size);
    return std::to_string(static_cast<int64_t>(bits << unused) >> unused);
  }
  if (type.isInteger())
    return std::to_string(bits);
  char text[32];
  std::snprintf(text, sizeof text, "%.*g", type.size == 8 ? 17 : 9,
                toDouble(type, bits));
  return text;
}

/// Visits the numbers of the value at `offset`. Tags in `bytes` choose the
/// cases of variants.
template <typename Visit>
static void walk(const abi::Type &type, std::string_view bytes, size_t offset,
                 Visit &visit) {
  if (type.isReal())
    return visit(type, offset);
  if (const abi::Type *part = abi::getPartType(type)) {
    visit(*part, offset);
    return visit(*part, offset + part->size);
  }
  if (type.kind == TypeKind::Variant) {
    visit(*abi::getScalarType("i32"), offset);
    uint64_t tag = readBits(bytes, offset, sizeof(int32_t));
    if (tag < type.members.size() && type.members[tag].type)
      walk(*type.members[tag].type, bytes, offset + type.members[tag].offset,
           visit);
    return;
  }
  int64_t repeats = type.kind == TypeKind::Array ? type.count : 1;
  for (const abi::Member &member : type.members)
    for (int64_t i = 0; i < repeats; ++i)
      walk(*member.type, bytes, offset + member.offset + i * member.type->size,
           visit);
}

Difference compare(const abi::Type &type, std::string_view found,
                   std::string_view expected, std::optional<double> tolerance) {
  Difference difference;
  if (found == expected)
    return difference;
  auto forEachNumber = [&](auto visit) {
    for (size_t offset = 0; offset < expected.size(); offset += type.size)
      walk(type, expected, offset, visit);
  };
  // A sum that cancels is only as exact as its terms. Each field of a record
  // has a mean of its own.
  std::map<size_t, double> means;
  auto count =
      static_cast<double>(expected.size()) / static_cast<double>(type.size);
  forEachNumber([&](const abi::Type &scalar, size_t offset) {
    if (scalar.isInteger())
      return;
    double value = toDouble(scalar, readBits(expected, offset, scalar.size));
    if (std::isfinite(value))
      means[offset % type.size] += std::abs(value) / count;
  });
  forEachNumber([&](const abi::Type &scalar, size_t offset) {
    uint64_t own = readBits(found, offset, scalar.size);
    uint64_t right = readBits(expected, offset, scalar.size);
    if (own == right)
      return;
    bool isWrong = true;
    if (!scalar.isInteger()) {
      double a = toDouble(scalar, own), b = toDouble(scalar, right);
      if (std::isnan(a) && std::isnan(b))
        return;
      double error = a == b
                         ? 0
                         : std::abs(a - b) /
                               std::max(std::abs(b), means[offset % type.size]);
      difference.error = std::fmax(difference.error, error);
      isWrong = !(error <= tolerance.value_or(scalar.number->tolerance));
    }
    ++difference.inexact;
    if (isWrong && difference.wrong++ == 0) {
      difference.element = offset / type.size;
      difference.values = abi::concat("found ", spell(scalar, own),
                                      ", expected ", spell(scalar, right));
    }
  });
  return difference;
}

} // namespace sarek::tools
