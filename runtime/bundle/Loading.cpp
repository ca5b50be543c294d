// Reads files, and finds kernels and pipelines by name.

#include "bundle/Loading.h"
#include "core/Error.h"
#include "sarek-abi/Files.h"

#include <algorithm>

namespace sarek::runtime {

std::string readFile(const char *path) {
  try {
    // The runtime gives no name a special meaning.
    return abi::readFile(std::string_view(path) == "-" ? "./-" : path);
  } catch (const abi::FileError &error) {
    fail(SAREK_ERROR_NOT_FOUND, "cannot read '", path, "': ", error.cause);
  }
}

size_t findName(std::span<const std::string> names, const char *name,
                std::string_view noun, std::string_view owner) {
  if (names.empty())
    fail(SAREK_ERROR_NOT_FOUND, owner, " has no ", noun);
  if (!name && names.size() == 1)
    return 0;
  auto quote = [](const std::string &each) { return "'" + each + "'"; };
  if (!name)
    fail(SAREK_ERROR_ARGUMENT, owner, " has several ", noun, "s; name one of ",
         abi::join(names, quote));
  auto found = std::ranges::find(names, name);
  if (found == names.end())
    fail(SAREK_ERROR_NOT_FOUND, "there is no ", noun, " named '", name, "'; ",
         owner, " has ", abi::join(names, quote));
  return found - names.begin();
}

} // namespace sarek::runtime
