// Finds the kernels of a PTX module, and their parameters. The driver judges
// the rest.

#include "backends/cuda/Nvrtc.h"
#include "backends/cuda/Tokens.h"
#include "core/Error.h"

#include <charconv>

namespace sarek::runtime::external {

using cuda::Tokens;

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
