// The host's counterparts of kernel types: their names, and how they compare.

#ifndef SAREK_TEST_TYPES_H
#define SAREK_TEST_TYPES_H

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <type_traits>

namespace sarek::test {

/// Stands in for `bool`, whose vectors are packed.
struct Bool {
  static constexpr const char *kType = "bool";
  Bool(bool value = false) : byte(value) {}
  bool operator==(const Bool &) const = default;
  uint8_t byte;
};

uint16_t roundToSmallFloat(long double value, int fractionBits);
double widenSmallFloat(uint16_t bits, int fractionBits);

/// An IEEE-style float of 16 bits.
template <int FractionBits>
struct SmallFloat {
  static constexpr const char *kType = FractionBits == 10 ? "f16" : "bf16";
  SmallFloat(double value = 0) : bits(roundToSmallFloat(value, FractionBits)) {}
  operator double() const { return widenSmallFloat(bits, FractionBits); }
  uint16_t bits;
};
using Half = SmallFloat<10>;
using BFloat = SmallFloat<7>;

template <typename T>
constexpr bool kIsFloat = std::is_floating_point_v<T> ||
                          std::is_same_v<T, Half> || std::is_same_v<T, BFloat>;

/// The runtime's spelling of a type. A struct gives its own, as `kType`.
template <typename T>
std::string typeName() {
  if constexpr (std::is_arithmetic_v<T>)
    return (kIsFloat<T>           ? "f"
            : std::is_signed_v<T> ? "i"
                                  : "u") +
           std::to_string(8 * sizeof(T));
  else
    return T::kType;
}

/// Floats must have the same bits, or both be NaN.
template <typename T>
bool isSame(const T &lhs, const T &rhs) {
  if constexpr (kIsFloat<T>)
    return std::isnan(double(lhs)) ? std::isnan(double(rhs))
                                   : std::bit_cast<uint64_t>(double(lhs)) ==
                                         std::bit_cast<uint64_t>(double(rhs));
  else
    return lhs == rhs;
}

std::string describeFloat(double value);
std::string describeBytes(const void *data, size_t size);

template <typename T>
std::string describe(const T &value) {
  if constexpr (kIsFloat<T>)
    return describeFloat(value);
  else if constexpr (std::is_integral_v<T>)
    return std::to_string(value);
  else
    return describeBytes(&value, sizeof(T));
}

} // namespace sarek::test

#endif // SAREK_TEST_TYPES_H
