// Writes a draft beside the target, and renames it.

#include "core/WholeFile.h"
#include "sarek-abi/Text.h"

#include <cerrno>
#include <cstdio>
#include <random>
#include <unistd.h>

namespace fs = std::filesystem;

static std::error_code write(const fs::path &path, const char *mode,
                             std::string_view bytes) {
  std::FILE *file = std::fopen(path.c_str(), mode);
  if (!file)
    return {errno, std::generic_category()};
  bool isWhole =
      std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  int cause = isWhole ? 0 : errno;
  if (std::fclose(file) != 0 && isWhole)
    cause = errno;
  return {cause, std::generic_category()};
}

std::error_code sarek::runtime::writeWholeFile(const fs::path &path,
                                               std::string_view bytes) {
  std::error_code error, ignored;
  fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status))
    return write(path, "wb", bytes);
  // Renaming asks only for the right to write the folder.
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0)
    return {errno, std::generic_category()};
  fs::path target = fs::weakly_canonical(path, error);
  if (error)
    return error;
  fs::path draft = target.parent_path() /
                   abi::concat(".sarek-", std::random_device()(), ".tmp");
  error = write(draft, "wbx", bytes);
  if (!error && fs::exists(status))
    fs::permissions(draft, status.permissions(), ignored);
  if (!error)
    fs::rename(draft, target, error);
  if (error)
    fs::remove(draft, ignored);
  return error;
}
