// The cache of drivers' code.

#include "core/FileCache.h"
#include "Support.h"
#include "TemporaryCache.h"

#include <csignal>
#include <fstream>
#include <sys/resource.h>
#include <thread>

namespace sarek::test {

using runtime::readCache;
using runtime::writeCache;
using std::filesystem::perms;

TEST(FileCache, KeepsTheLastValueOfEachKey) {
  TemporaryCache cache;
  std::string binary("a\0b", 3);
  EXPECT_EQ(readCache("key"), std::nullopt);
  writeCache("key", "first");
  writeCache("key", binary);
  writeCache(binary, "");
  EXPECT_EQ(readCache("key"), binary);
  EXPECT_EQ(readCache(binary), "");
  EXPECT_EQ(readCache("a"), std::nullopt);
}

TEST(FileCache, MissesWhereAnyByteIsDamagedOrLost) {
  TemporaryCache cache;
  writeCache("key", "value");
  std::filesystem::path path = cache.getOnlyEntry();
  std::ifstream file(path, std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(file), {});
  auto readWith = [&](const std::string &bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return readCache("key");
  };
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string damaged = whole;
    damaged[i] ^= 1;
    EXPECT_EQ(readWith(damaged), std::nullopt) << i;
    EXPECT_EQ(readWith(whole.substr(0, i)), std::nullopt) << i;
  }
  EXPECT_EQ(readWith(whole), "value");
}

TEST(FileCache, IsPrivateToItsUser) {
  TemporaryCache cache;
  writeCache("key", "value");
  std::filesystem::path entry = cache.getOnlyEntry();
  for (const std::filesystem::path &path : {entry, entry.parent_path()}) {
    perms mode = status(path).permissions();
    EXPECT_EQ(mode & ~perms::owner_all, perms::none);
    permissions(path, mode | perms::others_write);
    EXPECT_EQ(readCache("key"), std::nullopt);
    permissions(path, mode);
  }
  EXPECT_EQ(readCache("key"), "value");
}

TEST(FileCache, MissesWhereItCannotMakeItsFolder) {
  TemporaryCache cache;
  std::ofstream(cache.root / "code") << "in the way";
  writeCache("key", "value");
  EXPECT_EQ(readCache("key"), std::nullopt);
}

TEST(FileCache, LeavesNothingOfAWriteThatDoesNotFit) {
  expectInNewProcess([] {
    TemporaryCache cache;
    writeCache("key", "small");
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit limit{4096, 4096};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    writeCache("key", std::string(8192, 'x'));
    EXPECT_LT(file_size(cache.getOnlyEntry()), 100);
    EXPECT_EQ(readCache("key"), "small");
  });
}

TEST(FileCache, DropsItsOldestEntriesWhenFull) {
  TemporaryCache cache;
  writeCache("old", "value");
  std::filesystem::path old = cache.getOnlyEntry();
  resize_file(old, size_t{600} << 20);
  last_write_time(old, last_write_time(old) - std::chrono::hours(1));
  // One write in 64 trims, by chance.
  for (int i = 0; i < 5000 && exists(old); ++i)
    writeCache("new", "value");
  EXPECT_FALSE(exists(old));
  EXPECT_EQ(readCache("new"), "value");
}

TEST(FileCache, FollowsXdg) {
  expectInNewProcess([] {
    TemporaryCache cache;
    unsetenv("SAREK_CACHE_DIR");
    setenv("HOME", cache.root.c_str(), 1);
    setenv("XDG_CACHE_HOME", (cache.root / "xdg").c_str(), 1);
    writeCache("key", "value");
    EXPECT_FALSE(is_empty(cache.root / "xdg/sarek/code"));
    unsetenv("XDG_CACHE_HOME");
    writeCache("key", "value");
    EXPECT_FALSE(is_empty(cache.root / ".cache/sarek/code"));
  });
}

TEST(FileCache, NeverShowsHalfAnEntry) {
  TemporaryCache cache;
  std::vector<std::jthread> threads;
  for (char letter : {'a', 'b', 'c'})
    threads.emplace_back([letter] {
      for (int i = 0; i < 20; ++i) {
        writeCache("key", std::string(50000, letter));
        std::string value = readCache("key").value_or("missing");
        EXPECT_TRUE(value == std::string(50000, value[0]));
      }
    });
}

} // namespace sarek::test
