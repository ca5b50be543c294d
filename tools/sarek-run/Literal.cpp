// Parses numbers and aggregates by their type, checking that they fit it.

#include "sarek-run/Literal.h"
#include "support/Parsing.h"
#include "support/Tool.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>

namespace sarek::tools {

using abi::TypeKind;
using Parts = std::vector<std::string_view>;

namespace {
struct Integer {
  bool isNegative = false;
  uint64_t magnitude = 0;
  bool overflows = false;
};
} // namespace

[[noreturn]] static void reject(std::string_view text, const abi::Type &type,
                                std::string_view expected) {
  fail("expected ", expected, " for ", type.text, ", found '", text, "'");
}

static std::optional<bool> scanBool(std::string_view text) {
  if (text == "true" || text == "True")
    return true;
  if (text == "false" || text == "False")
    return false;
  return std::nullopt;
}

static std::optional<Integer> scanInteger(std::string_view text) {
  Integer integer{.isNegative = text.starts_with('-')};
  if (integer.isNegative || text.starts_with('+'))
    text.remove_prefix(1);
  bool isHex = text.starts_with("0x") || text.starts_with("0X");
  const char *last = text.data() + text.size();
  auto [end, error] = std::from_chars(text.data() + (isHex ? 2 : 0), last,
                                      integer.magnitude, isHex ? 16 : 10);
  if (error == std::errc::invalid_argument || end != last)
    return std::nullopt;
  integer.overflows = error != std::errc();
  return integer;
}

/// The parts of "(a,b)" or "[a,b]".
static std::optional<Parts> scanList(std::string_view text) {
  if (!(text.starts_with('(') && text.ends_with(')')) &&
      !(text.starts_with('[') && text.ends_with(']')))
    return std::nullopt;
  Parts parts = splitOutsideBrackets(text.substr(1, text.size() - 2), ',');
  if (parts.back().empty())
    parts.pop_back();
  return parts;
}

static uint64_t parseBoolBits(std::string_view text, const abi::Type &type) {
  if (!scanBool(text) && text != "0" && text != "1")
    reject(text, type, "true or false");
  return scanBool(text).value_or(text == "1") ? 1 : 0;
}

static uint64_t parseIntegerBits(std::string_view text, const abi::Type &type) {
  bool isSigned = type.kind == TypeKind::Signed;
  uint64_t most = ~uint64_t{0} >> (64 - 8 * type.size + int{isSigned});
  uint64_t mostNegative = isSigned ? most + 1 : 0;
  std::optional<Integer> integer = scanInteger(text);
  if (!integer || integer->overflows ||
      integer->magnitude > (integer->isNegative ? mostNegative : most))
    reject(text, type,
           concat("an integer from ", isSigned ? "-" : "", mostNegative, " to ",
                  most));
  return integer->isNegative ? 0 - integer->magnitude : integer->magnitude;
}

static uint64_t parseFloatBits(std::string_view text, const abi::Type &type) {
  std::string digits(text);
  char *end = nullptr;
  errno = 0;
  // Rounding to a double first could round an f32 twice.
  double value = type.size == sizeof(float) ? std::strtof(digits.c_str(), &end)
                                            : std::strtod(digits.c_str(), &end);
  auto isOrdinary = [](double x) { return x != 0 && std::isfinite(x); };
  bool mustBeOrdinary = errno == ERANGE || isOrdinary(value);
  if (digits.empty() || *end)
    reject(text, type, "a number such as 2.5, -1e-3, inf or nan");
  uint64_t bits = type.number->format.encode(value);
  if (mustBeOrdinary && !isOrdinary(type.number->format.decode(bits)))
    fail("'", text, "' does not fit ", type.text, ": it would become ",
         std::fabs(value) < 1 ? "zero" : "infinite");
  return bits;
}

static void parseInto(char *bytes, std::string_view text,
                      const abi::Type &type);

/// "circle(2.5)" or "empty".
static void parseVariant(char *bytes, std::string_view text,
                         const abi::Type &type) {
  size_t open = std::min(text.find('('), text.size());
  auto found = std::ranges::find(type.members, trim(text.substr(0, open)),
                                 &abi::Member::name);
  std::optional<Parts> payload = scanList(text.substr(open));
  if (found == type.members.end() ||
      (found->type ? !payload || payload->empty() : open != text.size()))
    reject(text, type,
           "one of " + join(type.members, [](const abi::Member &member) {
             return member.name + (member.type ? "(...)" : "");
           }));
  auto tag = static_cast<int32_t>(found - type.members.begin());
  std::memcpy(bytes, &tag, sizeof(tag));
  // A payload of several members needs no second pair of brackets.
  if (found->type)
    parseInto(bytes + found->offset,
              payload->size() == 1 ? payload->front() : text.substr(open),
              *found->type);
}

static std::vector<abi::Member> listMembers(const abi::Type &type) {
  const abi::Type *part = abi::getPartType(type);
  if (!part && type.kind != TypeKind::Array)
    return type.members;
  const abi::Type *element = part ? part : type.members[0].type;
  std::vector<abi::Member> members(part ? 2 : type.count);
  for (int64_t i = 0; i < std::ssize(members); ++i)
    members[i] = {"", element, i * element->size};
  return members;
}

static void parseInto(char *bytes, std::string_view text,
                      const abi::Type &type) {
  if (type.isReal()) {
    uint64_t bits = type.kind == TypeKind::Bool ? parseBoolBits(text, type)
                    : type.isInteger()          ? parseIntegerBits(text, type)
                                                : parseFloatBits(text, type);
    std::memcpy(bytes, &bits, type.size);
    return;
  }
  if (type.kind == TypeKind::Variant)
    return parseVariant(bytes, text, type);
  std::vector<abi::Member> members = listMembers(type);
  std::optional<Parts> parts = scanList(text);
  if (!parts || parts->size() != members.size())
    reject(text, type, counted(members.size(), "value") + " in parentheses");
  for (size_t i = 0; i < members.size(); ++i)
    parseInto(bytes + members[i].offset, (*parts)[i], *members[i].type);
}

std::string parseLiteral(std::string_view text, const abi::Type &type) {
  std::string bytes(type.size, '\0');
  parseInto(bytes.data(), trim(text), type);
  return bytes;
}

const abi::Type &inferLiteralType(std::string_view text) {
  constexpr ptrdiff_t kMaxLists = 1024;
  text = trim(text);
  std::optional<Parts> parts = scanList(text);
  if (!parts && scanBool(text))
    return *abi::getScalarType("bool");
  if (!parts)
    return *abi::getScalarType(scanInteger(text) ? "i32" : "f32");
  // This bounds the recursion, which no type does here.
  if (std::ranges::count(text, '(') + std::ranges::count(text, '[') > kMaxLists)
    fail("a value without a type may hold at most ", kMaxLists, " lists");
  std::vector<abi::Member> members;
  for (std::string_view part : *parts)
    members.push_back({"", &inferLiteralType(part)});
  return *abi::getAggregateType(TypeKind::Tuple, "", members);
}

} // namespace sarek::tools
