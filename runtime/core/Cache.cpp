// The cache's C API, and the layer in memory that stands before the files.

#include "sarek-runtime/Cache.h"
#include "core/Error.h"
#include "core/FileCache.h"

#include <list>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <unordered_map>

using namespace sarek::runtime;

namespace {
/// Drops the entries that were used longest ago.
class MemoryCache {
public:
  using Value = std::shared_ptr<const std::string>;

  /// Never destroyed: other static destructors may still compile.
  static MemoryCache &get() {
    static MemoryCache *cache = [] {
      auto unlock = [] { get().mutex.unlock(); };
      pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
      return new MemoryCache();
    }();
    return *cache;
  }

  Value find(const std::string &key) {
    std::scoped_lock lock(mutex);
    auto found = index.find(key);
    if (found == index.end())
      return nullptr;
    entries.splice(entries.begin(), entries, found->second);
    return found->second->value;
  }

  void insert(std::string key, Value value) {
    std::scoped_lock lock(mutex);
    if (auto found = index.find(key); found != index.end())
      erase(found->second);
    Entry &entry =
        entries.emplace_front(Entry{std::move(key), std::move(value)});
    bytes += entry.getBytes();
    index.emplace(entry.key, entries.begin());
    while (bytes > kCapacity)
      erase(std::prev(entries.end()));
  }

  void clear() {
    std::scoped_lock lock(mutex);
    index.clear();
    entries.clear();
    bytes = 0;
  }

private:
  static constexpr size_t kCapacity = size_t{32} << 20;

  struct Entry {
    size_t getBytes() const { return key.size() + value->size(); }

    std::string key;
    Value value;
  };

  void erase(std::list<Entry>::iterator entry) {
    bytes -= entry->getBytes();
    index.erase(entry->key);
    entries.erase(entry);
  }

  std::mutex mutex;
  std::list<Entry> entries;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index;
  size_t bytes = 0;
};
} // namespace

static std::string_view view(const void *data, size_t size) {
  return {static_cast<const char *>(data), size};
}

/// A process that moves to another folder starts afresh in memory too.
static std::string getMemoryKey(std::string_view key) {
  return sarek::abi::concat(getCacheFolder().native(), '\0', key);
}

/// The cache may fail, but its caller never does.
template <typename Body>
static void attempt(Body body) {
  if (SarekError *error = guard(body)) {
    ++cacheCounters.errors;
    sarekErrorFree(error);
  }
}

bool sarekCacheGet(const void *key, size_t keySize, SarekCacheReader reader,
                   void *user) {
  MemoryCache::Value value;
  attempt([&] {
    std::string memoryKey = getMemoryKey(view(key, keySize));
    value = MemoryCache::get().find(memoryKey);
    if (value) {
      ++cacheCounters.memoryHits;
    } else if (auto stored = readCache(view(key, keySize))) {
      value = std::make_shared<std::string>(std::move(*stored));
      MemoryCache::get().insert(std::move(memoryKey), value);
    }
  });
  if (value && reader)
    reader(user, value->data(), value->size());
  return value != nullptr;
}

void sarekCachePut(const void *key, size_t keySize, const void *value,
                   size_t size) {
  attempt([&] {
    MemoryCache::get().insert(getMemoryKey(view(key, keySize)),
                              std::make_shared<std::string>(view(value, size)));
    writeCache(view(key, keySize), view(value, size));
  });
}

void sarekCacheClear(bool disk) {
  attempt([&] {
    MemoryCache::get().clear();
    if (disk)
      clearFileCache();
  });
}

SarekCacheStatistics sarekCacheStatistics() {
  SarekCacheStatistics now{.memory_hits = cacheCounters.memoryHits,
                           .misses = cacheCounters.misses,
                           .puts = cacheCounters.puts,
                           .errors = cacheCounters.errors};
  now.hits = now.memory_hits + cacheCounters.diskHits;
  if (now.hits != 0)
    now.hit_rate = double(now.hits) / double(now.hits + now.misses);
  return now;
}

void sarekCacheResetStatistics() {
  cacheCounters.memoryHits = cacheCounters.diskHits = cacheCounters.misses = 0;
  cacheCounters.puts = cacheCounters.errors = 0;
}
