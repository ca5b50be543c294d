// 16-bit floats, and values as text.

#include "Types.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace sarek::test {

static int getInfinityBits(int fractionBits) {
  return 0x8000 - (1 << fractionBits);
}

static int getMinExponent(int fractionBits) {
  return 2 - (1 << (14 - fractionBits));
}

uint16_t roundToSmallFloat(long double value, int fractionBits) {
  if (std::isnan(value))
    return 0x7fff;
  int least = getMinExponent(fractionBits);
  int exponent = std::clamp(std::ilogb(value), least, 1 - least);
  // A carry out of the fraction runs into the exponent, as it should.
  long double magnitude =
      std::nearbyint(std::ldexp(std::fabs(value), fractionBits - exponent)) +
      ((exponent - least) << fractionBits);
  magnitude = std::fmin(magnitude, getInfinityBits(fractionBits));
  return (std::signbit(value) ? 0x8000 : 0) | static_cast<int>(magnitude);
}

double widenSmallFloat(uint16_t bits, int fractionBits) {
  int magnitude = bits & 0x7fff;
  double sign = bits & 0x8000 ? -1 : 1;
  if (magnitude >= getInfinityBits(fractionBits))
    return magnitude == getInfinityBits(fractionBits) ? sign * INFINITY : NAN;
  int binade = std::max((magnitude >> fractionBits) - 1, 0);
  return sign *
         std::ldexp(magnitude - (binade << fractionBits),
                    binade + getMinExponent(fractionBits) - fractionBits);
}

std::string describeFloat(double value) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.9g (%a)", value, value);
  return text.data();
}

std::string describeBytes(const void *data, size_t size) {
  std::string text = "bytes";
  for (size_t i = 0; i < size; ++i) {
    uint8_t byte = static_cast<const uint8_t *>(data)[i];
    if (i % 4 == 0)
      text += ' ';
    text += "0123456789abcdef"[byte >> 4];
    text += "0123456789abcdef"[byte & 15];
  }
  return text;
}

} // namespace sarek::test
