// Keeps a device's freed memory, and gives it out again in stream order.

#ifndef SAREK_RUNTIME_CORE_POOL_H
#define SAREK_RUNTIME_CORE_POOL_H

#include "core/Error.h"
#include "core/Stream.h"
#include "sarek-runtime/Memory.h"

#include <optional>

namespace sarek::runtime {

/// One allocation that the back end has made.
struct Block {
  uint64_t address = 0;
  size_t size = 0;
  /// The streams on which work that uses it may be under way.
  std::vector<StreamNumber> users;
  /// Whether another library knows its address. That may use it on any stream,
  /// which may be gone before its work is done.
  bool isShared = false;
};

class Pool {
public:
  explicit Pool(SarekDevice &device);

  /// Gives a block of at least `size` bytes. Later work on `stream` waits for
  /// the block's earlier users, so that stream is then its only user.
  Block take(size_t size, SarekStream &stream);
  void give(Block block) noexcept;

  /// If `work` finds no memory, empties the pool and calls it again.
  template <typename Work>
  void makingRoom(Work work) {
    try {
      work();
    } catch (const SarekError &error) {
      if (error.code != SAREK_ERROR_OUT_OF_MEMORY || !trim(0))
        throw;
      work();
    }
  }
  uint64_t allocateFromDriver(size_t size);

  /// Counts the blocks given back so far. Once the device has finished the work
  /// queued before this call, pass the count to `noteIdle`.
  uint64_t countReturns() const { return returns; }
  void noteIdle(uint64_t count) {
    idle.store(count, std::memory_order_release);
  }

  uint64_t setLimit(uint64_t bytes);
  /// Returns whether it freed anything.
  bool trim(uint64_t keep);
  SarekMemoryStats getStats();
  /// Forgets its memory. The caller holds the lock.
  void abandon();

  std::mutex mutex;

private:
  struct Entry {
    Block block;
    /// The value of `returns` just after this block was given back.
    uint64_t serial;
  };

  /// Counts in `shared` the blocks that fit, but that others may be using.
  std::optional<Block> takePooled(size_t size, StreamNumber stream,
                                  size_t &shared);
  /// Waits for other libraries' work, so that their blocks are free again.
  void finishSharedWork();
  void releaseToDriver(const Block &block) noexcept;

  SarekDevice &device;
  /// The key is the block's size.
  std::multimap<size_t, Entry> entries;
  std::atomic<uint64_t> limit;
  SarekMemoryStats stats{};
  std::atomic<uint64_t> returns = 0, idle = 0;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_POOL_H
