// The cache of drivers' code.

#include "core/FileCache.h"
#include "Support.h"
#include "TemporaryCache.h"

#include <csignal>
#include <fstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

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
    for (perms write : {perms::group_write, perms::others_write}) {
      permissions(path, mode | write);
      EXPECT_EQ(readCache("key"), std::nullopt);
    }
    permissions(path, mode);
  }
  EXPECT_EQ(readCache("key"), "value");
}

TEST(FileCache, IsNotReadIfAnotherUserOwnsIt) {
  if (geteuid() != 0)
    GTEST_SKIP() << "only root can give a file away";
  TemporaryCache cache;
  writeCache("key", "value");
  std::filesystem::path entry = cache.getOnlyEntry();
  for (const std::filesystem::path &path : {entry, entry.parent_path()}) {
    if (chown(path.c_str(), 1, -1) != 0)
      GTEST_SKIP() << "this system has no other user";
    EXPECT_EQ(readCache("key"), std::nullopt);
    ASSERT_EQ(chown(path.c_str(), 0, -1), 0);
  }
  EXPECT_EQ(readCache("key"), "value");
}

TEST(FileCache, FollowsNoLinkToAnotherFolder) {
  TemporaryCache cache;
  writeCache("key", "value");
  std::filesystem::path name = cache.getOnlyEntry().filename();
  rename(cache.root / "code", cache.root / "other");
  create_directory_symlink("other", cache.root / "code");
  EXPECT_EQ(readCache("key"), std::nullopt);
  runtime::clearFileCache();
  EXPECT_TRUE(exists(cache.root / "other" / name));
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

TEST(FileCache, SurvivesAKillDuringAWrite) {
  TemporaryCache cache;
  writeCache("key", "small");
  pid_t writer = fork();
  if (writer == 0) {
    // The system signals once the first half has been written.
    std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
    rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    writeCache("key", std::string(8192, 'x'));
    std::_Exit(0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(writer, &status, 0), writer);
  ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  EXPECT_EQ(readCache("key"), "small");
  writeCache("key", "next");
  EXPECT_EQ(readCache("key"), "next");
  // The draft goes as any entry does.
  runtime::clearFileCache();
  EXPECT_TRUE(is_empty(cache.root / "code"));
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
