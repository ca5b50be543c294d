// Finds the kernels of a PTX module, and their parameters. The driver judges
// the rest.

#include "backends/cuda/Nvrtc.h"
#include "core/Error.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace sarek::runtime::external {

namespace {
/// Words, directives and single marks, without comments and strings.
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
} // namespace

/// Takes ".u32" and its kin. Compilers write ".u" for signed integers too, and
/// ".b" for anything.
static void readType(std::string_view word, Parameter &parameter) {
  int bits = 0;
  if (word.size() < 3 || std::string_view("bsuf").find(word[1]) == word.npos ||
      std::from_chars(word.begin() + 2, word.end(), bits).ptr != word.end())
    return;
  parameter.bytes = bits / 8;
  if (word[1] != 'b')
    parameter.scalar = abi::concat(word[1] == 'f' ? 'f' : 'i', bits);
  if (bits == 64 && word[1] != 'f')
    parameter.passing = Passing::ValueOrArray;
}

static Parameter readParameter(Tokens &tokens) {
  Parameter parameter;
  bool isPointer = false;
  while (tokens.peek().starts_with('.')) {
    std::string_view word = tokens.take();
    isPointer |= word == ".ptr";
    if (word == ".align")
      tokens.take();
    readType(word, parameter);
  }
  parameter.name = tokens.take();
  if (tokens.consume("[")) {
    parameter.bytes *= tokens.takeNumber();
    parameter.passing = Passing::Value;
    tokens.take();
  }
  if (isPointer)
    parameter = {parameter.name, Passing::Array};
  if (parameter.passing != Passing::Value) {
    parameter.scalar.clear();
    parameter.written = true;
  }
  return parameter;
}

static Entry readEntry(Tokens &tokens) {
  Entry entry;
  entry.name = entry.symbol = tokens.take();
  if (tokens.consume("(")) {
    while (tokens.peek() == ".param") {
      entry.parameters.push_back(readParameter(tokens));
      tokens.consume(",");
    }
    if (!tokens.consume(")"))
      fail(SAREK_ERROR_COMPILE, "the PTX of '", entry.name,
           "' has a malformed list of parameters, at '", tokens.peek(), "'");
  }
  while (!tokens.peek().empty() && tokens.peek() != "{" &&
         tokens.peek() != ";") {
    if (tokens.take() != ".reqntid")
      continue;
    entry.block = {tokens.takeNumber(), 1, 1};
    for (size_t axis = 1; axis < 3 && tokens.consume(","); ++axis)
      entry.block[axis] = tokens.takeNumber();
  }
  return entry;
}

std::vector<Entry> readPtx(std::string_view ptx) {
  auto code = std::make_shared<std::string>(ptx);
  std::vector<Entry> entries;
  for (Tokens tokens(ptx); !tokens.peek().empty();) {
    if (tokens.take() != ".entry")
      continue;
    Entry entry = readEntry(tokens);
    entry.code = code;
    if (tokens.peek() == "{")
      entries.push_back(std::move(entry));
  }
  return entries;
}

} // namespace sarek::runtime::external
