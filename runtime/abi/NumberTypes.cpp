// The table of number types, and the host's conversions to and from floats.
// docs/design.md says what else a new row needs.

#include "sarek-abi/NumberTypes.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sarek::abi {

using enum TypeKind;

// clang-format off
static constexpr NumberType kNumberTypes[] = {
  {"bool", Bool,     1,  "bool",     "bool",       6, {"bool"}},
  {"i8",   Signed,   1,  "int8_t",   "int8",       0, {"char", "signed char"}},
  {"i16",  Signed,   2,  "int16_t",  "int16",      0, {"short"}},
  {"i32",  Signed,   4,  "int32_t",  "int32",      0, {"int"}},
  {"i64",  Signed,   8,  "int64_t",  "int64",      0, {"long", "long long", "longlong"}},
  {"u8",   Unsigned, 1,  "uint8_t",  "uint8",      1, {"uchar", "unsigned char"}},
  {"u16",  Unsigned, 2,  "uint16_t", "uint16",     1, {"ushort", "unsigned short"}},
  {"u32",  Unsigned, 4,  "uint32_t", "uint32",     1, {"uint", "unsigned int"}},
  {"u64",  Unsigned, 8,  "uint64_t", "uint64",     1, {"ulong", "unsigned long", "unsigned long long", "ulonglong"}},
  {"f16",  Float,    2,  "uint16_t", "float16",    2, {"half", "__half"}, {5, 10},  4e-3},
  {"bf16", Float,    2,  "uint16_t", "bfloat16",   4, {"__nv_bfloat16"},  {8, 7},   3e-2, /*isInNumPy=*/false},
  {"f32",  Float,    4,  "float",    "float32",    2, {"float"},          {8, 23},  1e-5},
  {"f64",  Float,    8,  "double",   "float64",    2, {"double"},         {11, 52}, 1e-12},
  {"c64",  Complex,  8,  nullptr,    "complex64",  5},
  {"c128", Complex,  16, nullptr,    "complex128", 5},
};
// clang-format on

std::span<const NumberType> getNumberTypes() { return kNumberTypes; }

const NumberType *findNumberType(TypeKind kind, int64_t size) {
  for (const NumberType &type : kNumberTypes)
    if (type.kind == kind && type.size == size)
      return &type;
  return nullptr;
}

static constexpr int kDoubleFractionBits = 52;

static uint64_t getLowMask(int bits) { return (uint64_t{1} << bits) - 1; }

uint64_t FloatFormat::encode(double value) const {
  auto wide = std::bit_cast<uint64_t>(value);
  if (fractionBits == kDoubleFractionBits)
    return wide;
  uint64_t sign = wide >> 63 << (exponentBits + fractionBits);
  uint64_t infinity = getLowMask(exponentBits) << fractionBits;
  // A NaN keeps the upper bits of its payload, and becomes quiet.
  if (std::isnan(value))
    return sign | infinity | uint64_t{1} << (fractionBits - 1) |
           (wide >> (kDoubleFractionBits - fractionBits) &
            getLowMask(fractionBits));
  if (std::isinf(value) || value == 0)
    return sign | (value == 0 ? 0 : infinity);
  int exponent = std::max(std::ilogb(value), 1 - getBias());
  double scaled = std::ldexp(std::fabs(value), fractionBits - exponent);
  // Unlike `nearbyint`, a remainder is exact in any rounding mode.
  auto significand = static_cast<uint64_t>(scaled - std::remainder(scaled, 1));
  // The significand's leading one, or its carry, adds to the exponent.
  uint64_t base = static_cast<uint64_t>(exponent + getBias() - 1);
  return sign | std::min((base << fractionBits) + significand, infinity);
}

double FloatFormat::decode(uint64_t bits) const {
  // Arithmetic would lose a denormal in a thread that flushes them to zero.
  if (fractionBits == kDoubleFractionBits)
    return std::bit_cast<double>(bits);
  uint64_t fraction = bits & getLowMask(fractionBits);
  int exponent = bits >> fractionBits & getLowMask(exponentBits);
  double magnitude = fraction ? NAN : INFINITY;
  if (exponent <= 2 * getBias())
    magnitude = std::ldexp(fraction | uint64_t{exponent != 0} << fractionBits,
                           std::max(exponent, 1) - getBias() - fractionBits);
  return bits >> (exponentBits + fractionBits) ? -magnitude : magnitude;
}

} // namespace sarek::abi
