// Gives a test a cache folder of its own.

#ifndef SAREK_TEST_RUNTIME_TEMPORARYCACHE_H
#define SAREK_TEST_RUNTIME_TEMPORARYCACHE_H

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace sarek::test {

struct TemporaryCache {
  TemporaryCache() {
    std::string pattern = testing::TempDir() + "sarek-cache-XXXXXX";
    if (!mkdtemp(pattern.data()))
      throw std::runtime_error("cannot make " + pattern);
    root = pattern;
    if (const char *folder = std::getenv("SAREK_CACHE_DIR"))
      before = folder;
    setenv("SAREK_CACHE_DIR", root.c_str(), 1);
  }
  ~TemporaryCache() {
    setenv("SAREK_CACHE_DIR", before.c_str(), 1);
    remove_all(root);
  }
  TemporaryCache(const TemporaryCache &) = delete;
  TemporaryCache &operator=(const TemporaryCache &) = delete;

  std::filesystem::path getOnlyEntry() const {
    std::vector<std::filesystem::path> entries(
        std::filesystem::directory_iterator(root / "code"), {});
    EXPECT_EQ(entries.size(), 1);
    return entries.at(0);
  }

  std::filesystem::path root;
  std::string before;
};

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_TEMPORARYCACHE_H
