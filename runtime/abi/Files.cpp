// Reads files, and writes them through a temporary file beside the target.

#include "sarek-abi/Files.h"
#include "sarek-abi/Limits.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>
#include <unistd.h>

namespace fs = std::filesystem;

namespace sarek::abi {

[[noreturn]] static void
failOn(std::string_view verb, const std::string &path,
       const std::string &cause = std::strerror(errno)) {
  throw FileError(concat("cannot ", verb, " '", path, "': "), cause);
}

/// The standard streams stay open.
static int finish(std::FILE *file) {
  if (file == stdin)
    return 0;
  return file == stdout ? std::fflush(file) : std::fclose(file);
}

using File = std::unique_ptr<std::FILE, decltype(&finish)>;

/// Only a source has a limit that a file can reach.
static std::string readAtMost(const std::string &path, size_t most) {
  File file(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), finish);
  if (!file)
    failOn("read", path);
  std::string contents;
  std::error_code unknownSize;
  if (uintmax_t size = fs::file_size(path, unknownSize); !unknownSize)
    contents.reserve(std::min<uintmax_t>(size, most));
  std::array<char, 1 << 16> chunk;
  while (size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (size > most - contents.size())
      failOn("read", path,
             concat("a source may have at most ", most >> 20, " MiB"));
    contents.append(chunk.data(), size);
  }
  if (std::ferror(file.get()))
    failOn("read", path);
  return contents;
}

std::string readFile(const std::string &path) {
  return readAtMost(path, SIZE_MAX);
}

std::string readSource(const std::string &path) {
  return readAtMost(path, kMaxSourceBytes);
}

static void writeAll(File file, const std::string &path,
                     std::initializer_list<std::string_view> contents) {
  if (!file)
    failOn("write", path);
  for (std::string_view part : contents)
    if (std::fwrite(part.data(), 1, part.size(), file.get()) != part.size())
      failOn("write", path);
  if (finish(file.release()) != 0)
    failOn("write", path);
}

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (const Staged &file : staged)
    fs::remove(file.temporary, ignored);
}

static bool isStandardOutput(const std::string &path) {
  return path == "-" || path == "/dev/stdout";
}

void OutputFiles::add(const std::string &path,
                      std::initializer_list<std::string_view> contents) {
  writeAll(
      {isStandardOutput(path) ? stdout : std::fopen(stage(path).c_str(), "wb"),
       finish},
      path, contents);
}

std::string OutputFiles::stage(const std::string &path) {
  if (isStandardOutput(path))
    return "/dev/stdout";
  std::error_code error;
  fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status))
    return path;

  // Renaming asks only for the right to write the folder.
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0)
    failOn("write", path);

  // A link is written through, not replaced.
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error)
    failOn("write", path, error.message());
  if (std::ranges::count(staged, target, &Staged::target) != 0)
    throw FileError(concat("'", path, "' "), "is named for two outputs");
  fs::path temporary =
      target.parent_path() / concat(".sarek-", std::random_device()(), ".tmp");
  File file(std::fopen(temporary.c_str(), "wbx"), finish);
  if (!file)
    failOn("write", path);
  staged.push_back({temporary, target});
  if (fs::exists(status))
    fs::permissions(temporary, status.permissions() | fs::perms::owner_write,
                    error);
  return temporary;
}

void OutputFiles::commit() {
  for (const Staged &file : staged)
    if (std::rename(file.temporary.c_str(), file.target.c_str()) != 0)
      failOn("write", file.target);
  staged.clear();
}

} // namespace sarek::abi
