// Splits PTX into tokens.

#ifndef SAREK_RUNTIME_BACKENDS_CUDA_TOKENS_H
#define SAREK_RUNTIME_BACKENDS_CUDA_TOKENS_H

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <utility>

namespace sarek::runtime::cuda {

/// Words, directives and single marks, without comments and strings. Each is a
/// view into the text.
class Tokens {
public:
  explicit Tokens(std::string_view text) : rest(text) { take(); }

  std::string_view peek() const { return next; }

  /// Empty at the end.
  std::string_view take() {
    skipBlanks();
    auto isInWord = [](uint8_t c) {
      return std::isalnum(c) || c == '_' || c == '$' || c == '%';
    };
    size_t length = std::min<size_t>(1, rest.size());
    if (length != 0 && (rest[0] == '.' || isInWord(rest[0])))
      length = std::find_if_not(rest.begin() + 1, rest.end(), isInWord) -
               rest.begin();
    std::string_view word = rest.substr(0, length);
    rest.remove_prefix(length);
    return std::exchange(next, word);
  }

  bool consume(std::string_view word) {
    return next == word && !take().empty();
  }

  /// Zero if it is none.
  int32_t takeNumber() {
    std::string_view word = take();
    bool isHex = word.starts_with("0x");
    int32_t number = 0;
    std::from_chars(word.begin() + (isHex ? 2 : 0), word.end(), number,
                    isHex ? 16 : 10);
    return number;
  }

private:
  bool skip(std::string_view open, std::string_view close) {
    if (!rest.starts_with(open))
      return false;
    size_t end = rest.find(close, open.size());
    rest.remove_prefix(end == rest.npos ? rest.size() : end + close.size());
    return true;
  }

  void skipBlanks() {
    do
      rest.remove_prefix(
          std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    while (skip("//", "\n") || skip("/*", "*/") || skip("\"", "\""));
  }

  std::string_view rest, next;
};

} // namespace sarek::runtime::cuda

#endif // SAREK_RUNTIME_BACKENDS_CUDA_TOKENS_H
