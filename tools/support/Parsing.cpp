// Parses lists, numbers and sizes in the values of options.

#include "support/Parsing.h"
#include "support/Tool.h"

#include <charconv>
#include <limits>

namespace sarek::tools {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> splitOutsideBrackets(std::string_view text,
                                                   char separator) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      i += c == '\\' ? 1 : 0;
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}' || c == '>') {
      --depth;
    } else if (c == separator && depth == 0) {
      parts.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  parts.push_back(trim(text.substr(start)));
  return parts;
}

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size())
    return std::nullopt;
  return value;
}

std::array<int32_t, 3> parseTriple(std::string_view option,
                                   std::string_view text, int32_t least,
                                   int32_t absent) {
  constexpr int32_t kMost = std::numeric_limits<int32_t>::max();
  std::array<int32_t, 3> values{absent, absent, absent};
  size_t axis = 0;
  for (std::string_view part : splitOutsideBrackets(text, ',')) {
    std::optional<int64_t> value = parseInteger(part);
    if (axis == values.size() || !value || *value < least || *value > kMost)
      fail(option, " takes X, X,Y or X,Y,Z, each from ", least, " to ", kMost,
           ", not '", text, "'");
    values[axis++] = static_cast<int32_t>(*value);
  }
  return values;
}

Assignment parseAssignment(std::string_view option, std::string_view text,
                           std::string_view valueName) {
  size_t equals = std::min(text.find('='), text.size());
  std::optional<int64_t> index = parseInteger(text.substr(0, equals));
  if (!index || *index < 0 || equals + 1 >= text.size())
    fail(option, " takes INDEX=", valueName,
         ", where INDEX counts the kernel's parameters from 0, not '", text,
         "'");
  return {static_cast<size_t>(*index), std::string(text.substr(equals + 1))};
}

} // namespace sarek::tools
