// What stands behind the handle of a buffer.

#ifndef SAREK_RUNTIME_CORE_BUFFER_H
#define SAREK_RUNTIME_CORE_BUFFER_H

#include "core/Pool.h"

namespace sarek::runtime {
class Storage;
} // namespace sarek::runtime

/// Memory of the pool, or of the caller, or a stretch of a vector's storage.
struct SarekBuffer {
  SarekBuffer(SarekDevice *device, size_t size) : device(device), size(size) {}
  ~SarekBuffer();

  static std::unique_ptr<SarekBuffer> create(SarekDevice &device, size_t size);
  static std::unique_ptr<SarekBuffer> wrap(SarekDevice &device,
                                           uint64_t address, size_t size);

  /// Comes before all work on the buffer, so that its memory is not reused, or
  /// still in its former use, while that runs.
  void use(SarekStream &stream) const {
    if (lastUser.load(std::memory_order_relaxed) != stream.number)
      addUser(stream);
  }

  /// Notes that another library may queue work on its memory.
  void share();

  /// Null for a vector's.
  SarekDevice *const device;
  const size_t size;
  /// Zero if the buffer is empty.
  uint64_t address = 0;

  /// For a vector's: its storage, and where in that it begins.
  std::shared_ptr<sarek::runtime::Storage> storage;
  size_t start = 0;

  /// For the caller's memory.
  SarekRelease release = nullptr;
  void *user = nullptr;

private:
  static constexpr auto kNobody = ~sarek::runtime::StreamNumber();

  void addUser(SarekStream &stream) const;

  bool isWrapped = false;
  /// Its size is zero unless it is the pool's.
  mutable sarek::runtime::Block block;
  /// The stream on which the block's former use may be under way.
  sarek::runtime::StreamNumber formerUser = kNobody;
  mutable std::atomic<sarek::runtime::StreamNumber> lastUser = kNobody;
  mutable std::mutex mutex;
};

#endif // SAREK_RUNTIME_CORE_BUFFER_H
