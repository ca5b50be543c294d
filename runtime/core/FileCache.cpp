// The cache on disk: a file for each key, holding a header, the key and the
// value.

#include "core/FileCache.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <filesystem>
#include <memory>
#include <mutex>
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

/// Listing the folder is slow, so a write does it only by chance: once in this
/// many writes, or whenever this part of the capacity has been written.
static constexpr unsigned kTrimInterval = 64;
/// A hit marks its file as recent, unless that was done in this many seconds.
static constexpr time_t kTouchInterval = 600;

/// SAREK_CACHE_SIZE, in bytes or with K, M or G.
static off_t getCapacity() {
  constexpr off_t kDefault = off_t{512} << 20;
  const char *variable = secure_getenv("SAREK_CACHE_SIZE");
  std::string_view text = variable ? variable : "";
  if (text.empty())
    return kDefault;
  off_t count = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  size_t unit = end == text.end() ? 0 : std::string_view(" KMG").find(*end++);
  if (error == std::errc() && end == text.end() && count >= 0 && unit <= 3 &&
      count < off_t{1} << (62 - 10 * unit))
    return count << 10 * unit;
  static std::once_flag once;
  std::call_once(once, [&] {
    std::fprintf(stderr,
                 "sarek: ignoring SAREK_CACHE_SIZE='%s'; give a size such as "
                 "64M or 2G\n",
                 variable);
  });
  return kDefault;
}

/// FNV-1a.
static uint64_t hash(std::string_view bytes) {
  uint64_t state = 0xCBF29CE484222325;
  for (unsigned char byte : bytes)
    state = (state ^ byte) * 0x100000001B3;
  return state;
}

std::filesystem::path getCacheFolder() {
  auto get = [](const char *name) {
    const char *value = secure_getenv(name);
    return std::filesystem::path(value ? value : "");
  };
  if (std::filesystem::path named = get("SAREK_CACHE_DIR"); !named.empty())
    return named / "code";
  if (std::filesystem::path xdg = get("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "sarek/code";
  if (std::filesystem::path home = get("HOME"); home.is_absolute())
    return home / ".cache/sarek/code";
  return {};
}

/// Whoever can write to the parent could plant a link to another of the user's
/// folders, whose files a trim would remove.
static Descriptor openFolder() {
  return Descriptor(open(getCacheFolder().c_str(),
                         O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

static void createFolder() {
  std::filesystem::path path;
  for (const std::filesystem::path &part : getCacheFolder())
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
  if (!status || status->st_size > getCapacity())
    return std::nullopt;
  std::string bytes(status->st_size, '\0');
  if (!transferAll(read, file, bytes.data(), bytes.size()))
    return std::nullopt;
  if (time(nullptr) - status->st_mtime > kTouchInterval)
    futimens(file.number, nullptr);
  return bytes;
}

static std::optional<std::string> getValue(std::string_view entry,
                                           std::string_view key) {
  Header header{};
  if (entry.size() < sizeof(header) + key.size())
    return std::nullopt;
  std::memcpy(&header, entry.data(), sizeof(header));
  std::string_view rest = entry.substr(sizeof(header));
  if (header.keyBytes != key.size() || !rest.starts_with(key) ||
      header.checksum != hash(rest.substr(key.size())))
    return std::nullopt;
  return std::string(rest.substr(key.size()));
}

std::optional<std::string> readCache(std::string_view key) {
  std::optional<std::string> entry = readEntry(key);
  std::optional<std::string> value = entry ? getValue(*entry, key) : entry;
  ++(value ? cacheCounters.diskHits : cacheCounters.misses);
  if (entry && !value)
    ++cacheCounters.errors;
  return value;
}

/// Removes the files that were used longest ago, until the rest fit.
static void trim(const Descriptor &folder, off_t capacity) {
  struct File {
    std::pair<time_t, long> used;
    off_t bytes;
    std::string name;
  };
  std::unique_ptr<DIR, int (*)(DIR *)> list(opendir(getCacheFolder().c_str()),
                                            closedir);
  std::vector<File> files;
  while (const dirent *each = list ? readdir(list.get()) : nullptr) {
    struct stat status{};
    if (fstatat(folder.number, each->d_name, &status, AT_SYMLINK_NOFOLLOW) ==
            0 &&
        S_ISREG(status.st_mode) && std::isdigit(uint8_t(each->d_name[0])))
      files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       status.st_size,
                       each->d_name});
  }
  std::ranges::sort(files, std::greater(), &File::used);
  off_t total = 0;
  for (const File &file : files) {
    total += file.bytes;
    if (total > capacity)
      unlinkat(folder.number, file.name.c_str(), 0);
  }
}

static bool publish(const Descriptor &folder, const std::string &name,
                    std::string_view entry, uint64_t random) {
  std::string draft = abi::concat(name, '.', random);
  Descriptor file(openat(folder.number, draft.c_str(),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         S_IRUSR | S_IWUSR));
  if (file.number < 0)
    return false;
  if (transferAll(write, file, entry.data(), entry.size()) &&
      renameat(folder.number, draft.c_str(), folder.number, name.c_str()) == 0)
    return true;
  unlinkat(folder.number, draft.c_str(), 0);
  return false;
}

void writeCache(std::string_view key, std::string_view value) {
  Header header{key.size(), hash(value)};
  std::string entry = abi::concat(
      std::string_view(reinterpret_cast<const char *>(&header), sizeof(header)),
      key, value);
  off_t capacity = getCapacity();
  if (std::ssize(entry) > capacity)
    return;
  createFolder();
  Descriptor folder = openFolder();
  std::random_device source;
  uint64_t random = uint64_t{source()} << 32 | source();
  if (!folder.inspectIfPrivate()) {
    ++cacheCounters.errors;
    return;
  }
  ++(publish(folder, abi::concat(hash(key)), entry, random)
         ? cacheCounters.puts
         : cacheCounters.errors);
  if (random % kTrimInterval == 0 ||
      random % capacity < entry.size() * kTrimInterval)
    trim(folder, capacity);
}

void clearFileCache() {
  if (Descriptor folder = openFolder(); folder.inspectIfPrivate())
    trim(folder, -1);
}

} // namespace sarek::runtime
