// Parses the spelling of a type.

#include "Reading.h"
#include "sarek-abi/Limits.h"
#include "sarek-abi/Type.h"

#include <charconv>
#include <unordered_set>

namespace sarek::abi {
namespace {

/// Keeps sizes far from overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 30;

class TypeParser {
public:
  explicit TypeParser(std::string_view text) : rest(text) {}

  const Type *parseAll() {
    const Type *type = parse(0);
    skipSpace();
    if (!rest.empty())
      expected("the end");
    return type;
  }

private:
  [[noreturn]] void expected(std::string_view what) const {
    reject("expected ", what,
           rest.empty() ? " at the end" : concat(" at '", rest, "'"));
  }

  void skipSpace() {
    while (rest.starts_with(' '))
      rest.remove_prefix(1);
  }

  bool consume(char c) {
    skipSpace();
    if (!rest.starts_with(c))
      return false;
    rest.remove_prefix(1);
    return true;
  }

  void require(char c) {
    if (!consume(c))
      expected(concat('\'', c, '\''));
  }

  char take() {
    char c = rest.front();
    rest.remove_prefix(1);
    return c;
  }

  bool atName() {
    skipSpace();
    return !rest.empty() && (rest.front() == '"' || isNameCharacter(rest[0]));
  }

  std::string parseName() {
    if (!atName())
      expected("a name");
    std::string name;
    if (!consume('"')) {
      while (!rest.empty() && isNameCharacter(rest.front()))
        name += take();
      return name;
    }
    while (!rest.empty() && rest.front() != '"') {
      char c = take();
      name += c == '\\' && !rest.empty() ? take() : c;
    }
    require('"');
    return name;
  }

  const Type *parseArray(int depth) {
    skipSpace();
    int64_t count = 0;
    auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), count);
    if (error != std::errc() || count < 0 || count > kMaxBytes)
      expected("the length of an array");
    rest.remove_prefix(end - rest.data());
    require(']');
    return getAggregateType(TypeKind::Array, "", {{"", parse(depth)}}, count);
  }

  Member parseMember(TypeKind kind, int depth) {
    if (kind == TypeKind::Tuple)
      return {"", parse(depth)};
    std::string name = parseName();
    if (kind == TypeKind::Record)
      require(':');
    else if (!consume(':'))
      return {name};
    return {name, parse(depth)};
  }

  const Type *parseMembers(TypeKind kind, std::string name, char close,
                           int depth) {
    std::vector<Member> members;
    std::unordered_set<std::string> names;
    while (!consume(close)) {
      if (!members.empty() && !consume(','))
        expected(concat("',' or '", close, '\''));
      const Member &member = members.emplace_back(parseMember(kind, depth));
      if (kind != TypeKind::Tuple && !names.insert(member.name).second)
        reject("it has two members named '", member.name, "'");
    }
    return getAggregateType(kind, std::move(name), std::move(members));
  }

  const Type *parseUnbounded(int depth) {
    if (consume('['))
      return parseArray(depth);
    if (consume('('))
      return parseMembers(TypeKind::Tuple, "", ')', depth);
    std::string name = atName() ? parseName() : "";
    if (consume('{'))
      return parseMembers(TypeKind::Record, name, '}', depth);
    if (consume('<'))
      return parseMembers(TypeKind::Variant, name, '>', depth);
    if (name.empty())
      expected("a type");
    if (const Type *scalar = getScalarType(name))
      return scalar;
    auto getName = [](const NumberType &number) { return number.name; };
    reject("the scalar types are ", join(getNumberTypes(), getName));
  }

  const Type *parse(int depth) {
    if (depth > kMaxNesting)
      reject("it is nested more than ", kMaxNesting, " deep");
    const Type *type = parseUnbounded(depth + 1);
    if (type->size > kMaxBytes)
      reject("it has more than ", kMaxBytes, " bytes");
    return type;
  }

  std::string_view rest;
};

} // namespace

const Type *parseType(std::string_view text, std::string &problem) {
  try {
    return TypeParser(text).parseAll();
  } catch (const std::invalid_argument &error) {
    problem = concat("'", text, "' is not a type: ", error.what());
    return nullptr;
  }
}

} // namespace sarek::abi
