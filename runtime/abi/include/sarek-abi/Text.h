// Builds messages, for code that cannot use LLVM's streams.

#ifndef SAREK_ABI_TEXT_H
#define SAREK_ABI_TEXT_H

#include <string>
#include <string_view>
#include <type_traits>

namespace sarek::abi {

/// Joins strings, characters and integers.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

/// "a, b, c", with each item spelled by `spell`.
template <typename Range, typename Spell>
std::string join(const Range &items, Spell spell,
                 std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto &item : items) {
    text += concat(before, spell(item));
    before = separator;
  }
  return text;
}

template <typename Range>
std::string join(const Range &items) {
  return join(items, [](const auto &item) { return item; });
}

/// "1 argument", "2 arguments".
template <typename Integer>
std::string counted(Integer count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

} // namespace sarek::abi

#endif // SAREK_ABI_TEXT_H
