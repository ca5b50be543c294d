// The object behind the C API's handle of a buffer.

#ifndef SAREK_RUNTIME_CORE_BUFFER_H
#define SAREK_RUNTIME_CORE_BUFFER_H

#include "core/Pool.h"

namespace sarek::runtime {
class Storage;
} // namespace sarek::runtime

/// A buffer's memory is the pool's, the caller's, or part of a vector's.
struct SarekBuffer {
  SarekBuffer(SarekDevice *device, size_t size) : device(device), size(size) {}
  ~SarekBuffer();

  static std::unique_ptr<SarekBuffer> create(SarekDevice &device, size_t size);
  static std::unique_ptr<SarekBuffer> wrap(SarekDevice &device,
                                           uint64_t address, size_t size);

  /// Call this before queueing work on the buffer. The work then waits for the
  /// memory's former user, and the memory is not reused until it is done.
  void use(SarekStream &stream) const {
    if (lastUser.load(std::memory_order_relaxed) != stream.number)
      addUser(stream);
  }

  /// Notes that another library may queue work on its memory.
  void share();

  /// It is null if the buffer belongs to a vector.
  SarekDevice *const device;
  const size_t size;
  /// Zero if the buffer is empty.
  uint64_t address = 0;

  /// A vector's buffer begins at byte `start` of this storage.
  std::shared_ptr<sarek::runtime::Storage> storage;
  size_t start = 0;

  /// The caller's memory is given back through this function.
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
