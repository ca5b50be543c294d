// Text substitution for the kernels of tests.

#include "Source.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

namespace sarek::test {

std::string substitute(const std::string &text,
                       const std::map<std::string, std::string> &values) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    size_t end = at + 1;
    while (text[at] == '$' && std::isupper(text[end]))
      ++end;
    auto value = text[at] == '$'
                     ? values.find(text.substr(at + 1, end - at - 1))
                     : values.end();
    result += value == values.end() ? text.substr(at, end - at)
                                    : substitute(value->second, values);
    at = end;
  }
  return result;
}

/// The op that defines a constant such as "c7", or nothing for another name.
static std::string defineConstant(const std::string &name) {
  std::string start = " %" + name + " = arith.constant ";
  if (name == "true" || name == "false")
    return start + name;
  static const std::map<char, std::string> types = {
      {'c', "index"}, {'i', "i32"}, {'l', "i64"}, {'f', "f32"}};
  if (name.size() < 2 || !types.contains(name[0]) ||
      name.find_first_not_of("-.0123456789", 1) != std::string::npos)
    return "";
  bool needsPoint = name[0] == 'f' && name.find('.') == std::string::npos;
  return start + name.substr(1) + (needsPoint ? ".0 : " : " : ") +
         types.at(name[0]);
}

/// Defines the constants of one function where its body opens.
static std::string defineConstants(std::string function) {
  std::set<std::string> names;
  for (size_t at = function.find('%'); at != std::string::npos;
       at = function.find('%', at + 1)) {
    size_t end = function.find_first_of(" \n,:()[]", at);
    names.insert(function.substr(at + 1, end - at - 1));
  }
  size_t body = function.find("{\n");
  if (body == std::string::npos)
    return function;
  for (const std::string &name : names)
    function.insert(body + 1, defineConstant(name));
  return function;
}

static bool startsFunction(const std::string &line) {
  std::string word;
  std::istringstream(line) >> word;
  return word == "sarek.kernel" || word == "sarek.func" ||
         word == "func.func" || word == "gpu.func";
}

std::string expandShorthands(const std::string &text) {
  std::string result = "!ints = memref<?xi32> !longs = memref<?xi64> "
                       "!floats = memref<?xf32> "
                       "#shared = #gpu.address_space<workgroup> ";
  std::string function;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (startsFunction(line)) {
      result += defineConstants(function);
      function.clear();
    }
    function += line + '\n';
  }
  return result + defineConstants(function);
}

Kernel Kernel::named(const std::string &kernelName) const {
  Kernel copy = *this;
  copy.name = kernelName;
  return copy;
}

Kernel Kernel::unchecked() const {
  Kernel copy = *this;
  copy.isChecked = false;
  return copy;
}

std::string locate(const std::string &text, const std::string &fragment) {
  std::string before = text.substr(0, text.find(fragment));
  return "test0.mlir:" + std::to_string(std::ranges::count(before, '\n') + 1) +
         ":";
}

} // namespace sarek::test
