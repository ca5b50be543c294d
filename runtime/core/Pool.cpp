// A best fit among freed blocks. A block that is still in use goes only to a
// stream that uses it, so that reuse does not tie unrelated streams together.

#include "core/Pool.h"
#include "backends/BuiltIn.h"
#include "core/Debug.h"
#include "core/Device.h"

#include <algorithm>

namespace sarek::runtime {

/// Keeps the searches short.
static constexpr size_t kMostEntries = 256;

/// So many shared blocks of one size may pile up before a wait for the whole
/// device frees them, so that a loop that exports its results rarely waits.
static constexpr size_t kMostShared = 16;

/// Other libraries and processes need memory too, on the host most of all.
static uint64_t chooseLimit(const SarekDeviceInfo &info) {
  return std::min(info.total_global_mem / 16,
                  int64_t{info.is_cpu ? 1 : 8} << 30);
}

Pool::Pool(SarekDevice &device)
    : device(device), limit(chooseLimit(device.info)) {}

std::optional<Block> Pool::takePooled(size_t size, StreamNumber stream,
                                      size_t &shared) {
  std::scoped_lock lock(mutex);
  for (auto each = entries.lower_bound(size);
       each != entries.end() && each->first - size <= size / 4; ++each) {
    if (each->second.block.isShared) {
      ++shared;
      continue;
    }
    std::vector<StreamNumber> &users = each->second.block.users;
    if (each->second.serial <= idle)
      users.clear();
    std::erase_if(users, [&](StreamNumber user) {
      return user != stream && !device.streams.find(user);
    });
    if (!users.empty() && std::ranges::count(users, stream) == 0)
      continue;
    stats.bytes_pooled -= each->first;
    return std::move(entries.extract(each).mapped().block);
  }
  return std::nullopt;
}

void Pool::finishSharedWork() {
  uint64_t before = returns;
  if (FinishAll finishAll = findFinishAll(*device.backend))
    check(finishAll(device.handle));
  std::scoped_lock lock(mutex);
  for (auto &[size, entry] : entries)
    entry.block.isShared &= entry.serial > before;
}

uint64_t Pool::allocateFromDriver(size_t size) {
  uint64_t address = 0;
  makingRoom([&] { device.call(&SarekBackend::allocate, size, &address); });
  return address;
}

Block Pool::take(size_t size, SarekStream &stream) {
  size_t shared = 0;
  std::optional<Block> block = takePooled(size, stream.number, shared);
  if (!block && (shared >= kMostShared || shared * size > limit / 2)) {
    finishSharedWork();
    block = takePooled(size, stream.number, shared);
  }
  bool isHit = block.has_value();
  if (!isHit)
    block = Block{allocateFromDriver(size), size};
  bool isBusy = !block->users.empty();
  for (StreamNumber user : block->users)
    if (user != stream.number)
      device.streams.order(stream, user);
  block->users.assign(isBusy ? 1 : 0, stream.number);
  debug(SAREK_DEBUG_MEMORY, device.id, ": allocated ", size, " bytes from the ",
        isHit ? "pool" : "driver");

  std::scoped_lock lock(mutex);
  ++(isHit ? stats.pool_hits : stats.pool_misses);
  stats.bytes_in_use += block->size;
  stats.peak_bytes_in_use =
      std::max(stats.peak_bytes_in_use, stats.bytes_in_use);
  return std::move(*block);
}

void Pool::give(Block block) noexcept {
  ignoreFailure([&] {
    size_t size = block.size;
    std::unique_lock lock(mutex);
    stats.bytes_in_use -= size;
    uint64_t most = limit;
    if (size > most) {
      lock.unlock();
      return releaseToDriver(block);
    }
    entries.emplace(size, Entry{std::move(block), ++returns});
    stats.bytes_pooled += size;
    bool isOverfull =
        stats.bytes_pooled > most || entries.size() > kMostEntries;
    lock.unlock();
    debug(SAREK_DEBUG_MEMORY, device.id, ": freed ", size,
          " bytes to the pool");
    if (isOverfull)
      trim(most);
  });
}

void Pool::releaseToDriver(const Block &block) noexcept {
  ignoreFailure([&] {
    debug(SAREK_DEBUG_MEMORY, device.id, ": freed ", block.size,
          " bytes to the driver");
    for (StreamNumber user : block.users)
      device.streams.finish(user);
    if (block.isShared)
      finishSharedWork();
  });
  device.call(&SarekBackend::release, block.address);
}

bool Pool::trim(uint64_t keep) {
  for (bool hasFreed = false;; hasFreed = true) {
    std::unique_lock lock(mutex);
    if (stats.bytes_pooled <= keep && entries.size() <= kMostEntries)
      return hasFreed;
    auto oldest = entries.extract(std::ranges::min_element(
        entries, {}, [](const auto &each) { return each.second.serial; }));
    stats.bytes_pooled -= oldest.key();
    lock.unlock();
    if (oldest.mapped().serial <= idle)
      oldest.mapped().block.users.clear();
    releaseToDriver(oldest.mapped().block);
  }
}

uint64_t Pool::setLimit(uint64_t bytes) {
  std::unique_lock lock(mutex);
  uint64_t previous = limit.exchange(bytes);
  lock.unlock();
  trim(bytes);
  return previous;
}

SarekMemoryStats Pool::getStats() {
  std::scoped_lock lock(mutex);
  return stats;
}

void Pool::abandon() {
  entries.clear();
  stats.bytes_pooled = limit = 0;
}

} // namespace sarek::runtime

void sarekDeviceMemoryStats(SarekDevice *device, SarekMemoryStats *stats) {
  *stats = device->pool.getStats();
  stats->bytes_to_device = device->bytesWritten;
  stats->bytes_from_device = device->bytesRead;
}

uint64_t sarekDeviceSetPoolLimit(SarekDevice *device, uint64_t bytes) {
  return device->pool.setLimit(bytes);
}

void sarekDeviceTrimPool(SarekDevice *device) { device->pool.trim(0); }
