// The small pieces of syntax that the values of options are made of.

#ifndef SAREK_TOOLS_SUPPORT_PARSING_H
#define SAREK_TOOLS_SUPPORT_PARSING_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sarek::tools {

std::string_view trim(std::string_view text);

/// Splits at each separator outside brackets and quotes, and trims the parts.
std::vector<std::string_view> splitOutsideBrackets(std::string_view text,
                                                   char separator);

/// A decimal number, with nothing after it.
std::optional<int64_t> parseInteger(std::string_view text);

/// "X", "X,Y" or "X,Y,Z", each from `least` to 2^31 - 1.
std::array<int32_t, 3> parseTriple(std::string_view option,
                                   std::string_view text, int32_t least,
                                   int32_t absent);

struct Assignment {
  size_t index = 0;
  std::string value;
};

/// "INDEX=VALUE", where the index counts a kernel's parameters.
Assignment parseAssignment(std::string_view option, std::string_view text,
                           std::string_view valueName);

} // namespace sarek::tools

#endif // SAREK_TOOLS_SUPPORT_PARSING_H
