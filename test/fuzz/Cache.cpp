// Fuzzes the reader of the cache's files. The input is laid over a good entry
// by XOR, and gives its length. It needs a SAREK_CACHE_DIR of its own.

#include "Fuzz.h"
#include "core/FileCache.h"
#include "sarek-abi/Files.h"

#include <fstream>

using namespace sarek::runtime;

static constexpr std::string_view kKey = "a key", kValue = "its value";

static std::filesystem::path write(std::string_view value) {
  writeCache(kKey, value);
  return *std::filesystem::directory_iterator(getCacheFolder());
}

bool sarek::test::fuzz(std::string_view input) {
  require(std::getenv("SAREK_CACHE_DIR"), "SAREK_CACHE_DIR is set");
  static const std::filesystem::path path = write(kValue);
  static const std::string good = abi::readFile(path);
  std::string entry(input);
  for (size_t i = 0; i < std::min(entry.size(), good.size()); ++i)
    entry[i] ^= good[i];
  std::ofstream(path, std::ios::binary) << entry;

  std::optional<std::string> value = readCache(kKey);
  require(entry != good || value == kValue, "a whole entry is a hit");
  require(!value || abi::readFile(write(*value)) == entry,
          "only what the cache would write is a hit");
  return value.has_value();
}
