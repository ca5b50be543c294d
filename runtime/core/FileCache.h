// Keeps compiled code from one process to the next. Any trouble with the disk
// is a miss.

#ifndef SAREK_RUNTIME_CORE_FILECACHE_H
#define SAREK_RUNTIME_CORE_FILECACHE_H

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sarek::runtime {

/// `key` holds all that the value depends on: back end, device, driver and
/// code. It may be long, and is compared in full.
std::optional<std::string> readCache(std::string_view key);

/// Readers in other threads and processes see the whole entry or none of it.
void writeCache(std::string_view key, std::string_view value);

void clearFileCache();

/// Empty if the user has no place for a cache.
std::filesystem::path getCacheFolder();

inline struct CacheCounters {
  std::atomic<uint64_t> memoryHits, diskHits, misses, puts, errors;
} cacheCounters;

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_FILECACHE_H
