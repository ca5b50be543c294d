// How types and constants are written in OpenCL C.

#include "Spelling.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/NumberTypes.h"

#include <charconv>

namespace sarek::opencl {

std::optional<std::string> substitute(StringRef pattern,
                                      ArrayRef<std::string> values) {
  std::string text;
  for (size_t at = 0; (at = pattern.find('$')) != StringRef::npos;) {
    text += pattern.take_front(at);
    pattern = pattern.drop_front(at + 1);
    size_t index = 0;
    if (pattern.consumeInteger(10, index) || index >= values.size())
      return std::nullopt;
    text += values[index];
  }
  return text + pattern.str();
}

std::string spellInteger(unsigned width, bool isSigned) {
  static constexpr std::array<const char *, 4> kNames{"char", "short", "int",
                                                      "long"};
  return std::string(isSigned ? "" : "u") + kNames[llvm::Log2_32(width / 8)];
}

std::string spellType(Type scalar) {
  if (auto wide = dyn_cast<VectorType>(scalar))
    return spell("$0$1", spellType(wide.getElementType()),
                 wide.getNumElements());
  if (scalar.isInteger(1))
    return "bool";
  if (scalar.isF32() || scalar.isF64())
    return scalar.isF32() ? "float" : "double";
  return spellInteger(getBitWidth(scalar), /*isSigned=*/false);
}

/// Large numbers are mostly masks, which read better in hexadecimal.
static std::string spellBits(const APInt &value) {
  uint64_t bits = value.getZExtValue();
  unsigned width = value.getBitWidth();
  if (width == 1)
    return bits ? "true" : "false";
  std::string digits = bits < (1 << 20)
                           ? std::to_string(bits)
                           : "0x" + llvm::utohexstr(bits, /*LowerCase=*/true);
  if (width < 32)
    return spell("($0)$1", spellInteger(width, false), digits);
  return digits + (width == 64 ? "ul" : "u");
}

/// The shortest digits that read back as the same number.
template <typename Real>
static std::string spellFinite(Real value, StringRef suffix) {
  std::array<char, 32> buffer{};
  std::string text(buffer.data(),
                   std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return spell(std::signbit(value) ? "($0$1)" : "$0$1", text, suffix);
}

std::string spellConstant(TypedAttr value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return spellBits(integer.getValue());
  APFloat real = cast<FloatAttr>(value).getValue();
  Type type = value.getType();
  if (isNarrowFloat(type))
    return spellBits(real.bitcastToAPInt());
  if (!real.isFinite())
    return spell("as_$0($1)", spellType(type),
                 spellBits(real.bitcastToAPInt()));
  return type.isF32() ? spellFinite(real.convertToFloat(), "f")
                      : spellFinite(real.convertToDouble(), "");
}

std::string spellSignedConstant(const APInt &value) {
  unsigned width = value.getBitWidth();
  // The digits of the lowest number do not fit its type.
  if (width >= 32 && value.isMinSignedValue())
    return width == 64 ? "LONG_MIN" : "INT_MIN";
  return spell(value.isNegative() ? "($0$1)" : "$0$1", value.getSExtValue(),
               width == 64 ? "l" : "");
}

} // namespace sarek::opencl
