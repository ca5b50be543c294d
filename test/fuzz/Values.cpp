// Fuzzes the values of the tools' options. The input is a value, or a type on
// its first line and a literal after it.

#include "Fuzz.h"
#include "sarek-run/Literal.h"
#include "support/Parsing.h"
#include "support/Tool.h"

using namespace sarek;
using namespace sarek::tools;

static bool accepts(const std::function<void()> &parse) {
  try {
    parse();
    return true;
  } catch (const Failure &) {
    return false;
  }
}

static void checkLiteral(std::string_view text, const abi::Type &type) {
  test::require(std::ssize(parseLiteral(text, type)) == type.size,
                "a literal fills its type");
}

bool test::fuzz(std::string_view input) {
  int accepted = accepts([&] { parseTriple("--grid", input, 0, 1); });
  accepted += accepts([&] { parseAssignment("--out", input, "FILE"); });
  accepted += accepts([&] { checkLiteral(input, inferLiteralType(input)); });

  size_t end = std::min(input.find('\n'), input.size());
  std::string problem;
  if (const abi::Type *type = abi::parseType(input.substr(0, end), problem)) {
    require(abi::parseType(type->text, problem) == type,
            "a type's spelling gives that type");
    accepted += accepts([&] { checkLiteral(trim(input.substr(end)), *type); });
  }
  return accepted != 0;
}
