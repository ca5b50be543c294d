// The cache of drivers' code: a file for each key, holding a header, the key
// and the value.

#include "core/FileCache.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <filesystem>
#include <memory>
#include <random>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace sarek::runtime {

namespace {
struct Header {
  uint64_t keyBytes;
  /// Of the value.
  uint64_t checksum;
};

class Descriptor {
public:
  explicit Descriptor(int number) : number(number) {}
  ~Descriptor() {
    if (number >= 0)
      close(number);
  }
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;

  /// Entries are run as code, so nobody else may have been able to write them.
  std::optional<struct stat> inspectIfPrivate() const {
    struct stat status{};
    if (fstat(number, &status) != 0 || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
      return std::nullopt;
    return status;
  }

  const int number;
};
} // namespace

static constexpr off_t kCapacity = off_t{512} << 20;
static constexpr unsigned kWritesBetweenTrims = 64;

/// FNV-1a.
static uint64_t hash(std::string_view bytes) {
  uint64_t state = 0xCBF29CE484222325;
  for (unsigned char byte : bytes)
    state = (state ^ byte) * 0x100000001B3;
  return state;
}

/// Empty if the user has no place for a cache.
static std::filesystem::path getFolder() {
  auto get = [](const char *name) {
    const char *value = secure_getenv(name);
    return std::filesystem::path(value ? value : "");
  };
  if (std::filesystem::path named = get("SAREK_CACHE_DIR"); !named.empty())
    return named / "drivers";
  if (std::filesystem::path xdg = get("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "sarek/drivers";
  if (std::filesystem::path home = get("HOME"); home.is_absolute())
    return home / ".cache/sarek/drivers";
  return {};
}

static Descriptor openFolder() {
  return Descriptor(
      open(getFolder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

static void createFolder() {
  std::filesystem::path path;
  for (const std::filesystem::path &part : getFolder())
    mkdir((path /= part).c_str(), S_IRWXU);
}

/// Repeats a `read` or `write` until all bytes have passed.
template <typename Transfer, typename Byte>
static bool transferAll(Transfer transfer, const Descriptor &file, Byte *data,
                        size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = transfer(file.number, data + done, size - done);
    if (count <= 0)
      return false;
    done += count;
  }
  return true;
}

static std::optional<std::string> readEntry(std::string_view key) {
  Descriptor folder = openFolder();
  if (!folder.inspectIfPrivate())
    return std::nullopt;
  Descriptor file(openat(folder.number, abi::concat(hash(key)).c_str(),
                         O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::optional<struct stat> status = file.inspectIfPrivate();
  if (!status || status->st_size > kCapacity)
    return std::nullopt;
  std::string bytes(status->st_size, '\0');
  if (!transferAll(read, file, bytes.data(), bytes.size()))
    return std::nullopt;
  return bytes;
}

std::optional<std::string> readCache(std::string_view key) {
  std::optional<std::string> entry = readEntry(key);
  Header header{};
  if (!entry || entry->size() < sizeof(header) + key.size())
    return std::nullopt;
  std::memcpy(&header, entry->data(), sizeof(header));
  std::string_view rest = std::string_view(*entry).substr(sizeof(header));
  if (header.keyBytes != key.size() || !rest.starts_with(key) ||
      header.checksum != hash(rest.substr(key.size())))
    return std::nullopt;
  return std::string(rest.substr(key.size()));
}

/// Removes the oldest files until the rest fit the capacity.
static void trim(const Descriptor &folder) {
  struct File {
    time_t written;
    off_t bytes;
    std::string name;
  };
  std::unique_ptr<DIR, int (*)(DIR *)> list(opendir(getFolder().c_str()),
                                            closedir);
  std::vector<File> files;
  while (const dirent *each = list ? readdir(list.get()) : nullptr) {
    struct stat status{};
    if (fstatat(folder.number, each->d_name, &status, AT_SYMLINK_NOFOLLOW) ==
            0 &&
        S_ISREG(status.st_mode) && std::isdigit(uint8_t(each->d_name[0])))
      files.push_back({status.st_mtime, status.st_size, each->d_name});
  }
  std::ranges::sort(files, std::greater(), &File::written);
  off_t total = 0;
  for (const File &file : files) {
    total += file.bytes;
    if (total > kCapacity)
      unlinkat(folder.number, file.name.c_str(), 0);
  }
}

void writeCache(std::string_view key, std::string_view value) {
  createFolder();
  Descriptor folder = openFolder();
  if (!folder.inspectIfPrivate())
    return;
  Header header{key.size(), hash(value)};
  std::string entry = abi::concat(
      std::string_view(reinterpret_cast<const char *>(&header), sizeof(header)),
      key, value);
  unsigned random = std::random_device()();
  std::string name = abi::concat(hash(key));
  std::string draft = abi::concat(name, '.', random);
  Descriptor file(openat(folder.number, draft.c_str(),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         S_IRUSR | S_IWUSR));
  if (file.number < 0)
    return;
  if (!transferAll(write, file, entry.data(), entry.size()) ||
      renameat(folder.number, draft.c_str(), folder.number, name.c_str()) != 0)
    unlinkat(folder.number, draft.c_str(), 0);
  if (random % kWritesBetweenTrims == 0)
    trim(folder);
}

} // namespace sarek::runtime
