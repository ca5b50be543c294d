// Reads files, and finds kernels and pipelines by name.

#include "bundle/Loading.h"
#include "core/Error.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <system_error>

namespace sarek::runtime {

std::string readFile(const char *path) {
  std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path, "rbe"),
                                              std::fclose);
  std::string bytes;
  char chunk[1 << 14];
  while (size_t count =
             file ? std::fread(chunk, 1, sizeof chunk, file.get()) : 0)
    bytes.append(chunk, count);
  if (!file || std::ferror(file.get()))
    fail(SAREK_ERROR_NOT_FOUND, "cannot read '", path,
         "': ", std::generic_category().message(errno));
  return bytes;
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
