// Parses and spells the Python literals of a .npy header.

#include "sarek-run/npy/PythonLiteral.h"
#include "support/Parsing.h"
#include "support/Tool.h"

#include <charconv>

namespace sarek::tools::npy {

using Kind = PythonLiteral::Kind;

[[noreturn]] static void malformed(std::string_view expected) {
  fail("the .npy header is malformed: expected ", expected);
}

const PythonLiteral &PythonLiteral::as(Kind wanted,
                                       std::string_view what) const {
  if (kind != wanted)
    malformed(what);
  return *this;
}

const PythonLiteral &PythonLiteral::at(std::string_view key) const {
  as(Kind::Dict, "a dictionary");
  for (size_t i = 0; i < items.size(); i += 2)
    if (items[i].text == key)
      return items[i + 1];
  malformed(concat("the key '", key, "'"));
}

std::vector<int64_t> PythonLiteral::toShape() const {
  if (kind == Kind::Integer)
    return {number};
  std::vector<int64_t> shape;
  for (const PythonLiteral &size : as(Kind::Tuple, "a shape").items)
    shape.push_back(size.as(Kind::Integer, "a size").number);
  return shape;
}

static void appendUtf8(std::string &text, uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  int tail = 1 + int{code >= 0x800} + int{code >= 0x10000};
  text += static_cast<char>(0xFF80 >> tail | code >> 6 * tail);
  while (tail-- > 0)
    text += static_cast<char>(0x80 | (code >> 6 * tail & 0x3F));
}

namespace {
class Parser {
public:
  Parser(std::string_view source, bool isUtf8) : rest(source), isUtf8(isUtf8) {}

  PythonLiteral parseAll() {
    PythonLiteral literal = parse(0);
    if (!trim(rest).empty())
      malformed("nothing after the dictionary");
    return literal;
  }

private:
  bool consume(std::string_view token) {
    rest = trim(rest);
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  char take() {
    if (rest.empty())
      malformed("the end of a string");
    char c = rest.front();
    rest.remove_prefix(1);
    return c;
  }

  uint32_t takeHex(size_t digits) {
    uint32_t code = 0;
    std::string_view hex = rest.substr(0, digits);
    auto result =
        std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
    if (result.ptr - hex.data() != static_cast<ptrdiff_t>(digits))
      malformed("a hexadecimal escape");
    rest.remove_prefix(digits);
    return code;
  }

  uint32_t takeEscape() {
    switch (char c = take()) {
    case 'n':
      return '\n';
    case 'r':
      return '\r';
    case 't':
      return '\t';
    case 'x':
      return takeHex(2);
    case 'u':
      return takeHex(4);
    case 'U':
      return takeHex(8);
    default:
      return static_cast<unsigned char>(c);
    }
  }

  PythonLiteral parseString(char quote) {
    PythonLiteral string{Kind::String};
    for (char c = take(); c != quote; c = take()) {
      if (c == '\\')
        appendUtf8(string.text, takeEscape());
      else if (isUtf8)
        string.text += c;
      else
        appendUtf8(string.text, static_cast<unsigned char>(c));
    }
    return string;
  }

  PythonLiteral parseSize() {
    int64_t size = 0;
    auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), size);
    if (error != std::errc() || size < 0)
      malformed("a string, a size, a tuple or a list");
    rest.remove_prefix(end - rest.data());
    consume("L"); // As Python 2 wrote long integers.
    return {Kind::Integer, size};
  }

  PythonLiteral parseItems(Kind kind, std::string_view close, int depth) {
    PythonLiteral all{kind};
    while (!consume(close)) {
      all.items.push_back(parse(depth + 1));
      if (kind == Kind::Dict) {
        if (!consume(":"))
          malformed("':'");
        all.items.push_back(parse(depth + 1));
      }
      if (!consume(",") && !rest.starts_with(close))
        malformed(concat("',' or '", close, "'"));
    }
    return all;
  }

  PythonLiteral parse(int depth) {
    constexpr int kMaxDepth = 128;
    if (depth > kMaxDepth)
      malformed(concat("at most ", kMaxDepth, " levels of nesting"));
    if (consume("{"))
      return parseItems(Kind::Dict, "}", depth);
    if (consume("["))
      return parseItems(Kind::List, "]", depth);
    if (consume("("))
      return parseItems(Kind::Tuple, ")", depth);
    if (consume("'") || consume("u'"))
      return parseString('\'');
    if (consume("\"") || consume("u\""))
      return parseString('"');
    if (consume("True"))
      return {Kind::Bool, 1};
    if (consume("False"))
      return {Kind::Bool, 0};
    return parseSize();
  }

  std::string_view rest;
  bool isUtf8;
};
} // namespace

PythonLiteral parsePythonLiteral(std::string_view source, bool isUtf8) {
  return Parser(source, isUtf8).parseAll();
}

std::string quoteForPython(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string quoted = "'";
  for (char c : text) {
    if (c == '\'' || c == '\\' || static_cast<unsigned char>(c) < ' ')
      quoted += concat("\\x", kDigits[c / 16], kDigits[c % 16]);
    else
      quoted += c;
  }
  return quoted + '\'';
}

std::string spellPythonShape(const std::vector<int64_t> &shape) {
  return concat('(', join(shape), shape.size() == 1 ? ",)" : ")");
}

} // namespace sarek::tools::npy
