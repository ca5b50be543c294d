// The bytes that a vector and its slices share: a copy on the host and on each
// device that has used them, and which ranges of each are current.

#ifndef SAREK_RUNTIME_CORE_STORAGE_H
#define SAREK_RUNTIME_CORE_STORAGE_H

#include "core/Buffer.h"
#include "core/Hazards.h"
#include "core/Host.h"
#include "sarek-runtime/Vector.h"

#include <list>

namespace sarek::runtime {

/// A byte that is current nowhere has never been written. Wherever a stream or
/// a device may be null, that is the host. Ranges are not empty.
class Storage {
public:
  explicit Storage(size_t size);
  /// The caller's memory is the host's copy.
  Storage(size_t size, void *data);
  ~Storage();

  /// Gives the true address if the device's copy has been mapped, as another
  /// argument may then overlap it, and else the nominal one.
  uint64_t getVisibleAddress(SarekDevice &device);

  /// Calls `work` with the range's address in the host's copy, under the lock.
  template <typename Work>
  void visit(ByteRange range, SarekAccess access, Work work) {
    std::scoped_lock lock(mutex);
    prepareOnHost(range, access);
    perform(nullptr, range, access,
            [&] { work(toPointer(host.address + range.begin)); });
  }
  void fill(ByteRange range, std::span<const std::byte> pattern);
  void copyFrom(ByteRange range, Storage &source, ByteRange sourceRange);

  enum class Purpose : uint8_t {
    Use,
    /// A new copy holds only the range.
    Partition,
    /// The address leaves the runtime.
    Map
  };
  /// Returns the address of the range.
  uint64_t move(ByteRange range, SarekDevice *device, SarekAccess access,
                Purpose purpose);
  bool isCurrent(ByteRange range, SarekDevice *device);
  void evict(SarekDevice &device);

  // These are the steps of an access. The caller holds the lock throughout. It
  // prepares every range, takes the addresses, queues the work, and commits
  // only if that has succeeded.
  void prepare(SarekStream *stream, ByteRange range, SarekAccess access);
  /// Gives the address of byte 0, even if the copy does not hold that byte.
  uint64_t getAddress(SarekDevice *device);
  void commit(SarekStream *stream, ByteRange range, SarekAccess access);
  /// Replaces `commit` after work that failed and may have run in part.
  void abandon(SarekStream *stream, ByteRange range, SarekAccess access);
  /// Calls `work`, and then `commit`, or `abandon` if it throws.
  template <typename Work>
  void perform(SarekStream *stream, ByteRange range, SarekAccess access,
               Work work) {
    try {
      work();
      commit(stream, range, access);
    } catch (...) {
      abandon(stream, range, access);
      throw;
    }
  }

  std::mutex mutex;
  /// An address that has the alignment of every copy, and that overlaps
  /// nothing else unless the host's copy does.
  const uint64_t nominal;
  /// The caller's memory is given back through this function.
  SarekRelease release = nullptr;
  void *user = nullptr;

private:
  struct Copy {
    /// It is null for the host's copy.
    SarekDevice *device = nullptr;
    /// The copy has memory for these bytes.
    ByteRange extent;
    /// This is where byte 0 would lie.
    uint64_t address = 0;
    std::unique_ptr<SarekBuffer> buffer;
    RangeSet current;
    Hazards hazards;
    bool isMapped = false;
  };

  ByteRange getWhole() const { return {0, size}; }
  Copy *find(SarekDevice *device);
  Copy &reserve(SarekDevice *device, ByteRange range, Purpose purpose);
  void reserveHost();
  void prepareOnHost(ByteRange range, SarekAccess access);
  void grow(Copy &copy, ByteRange extent);
  void bringToHost(ByteRange range);
  void bringToDevice(Copy &copy, SarekStream &stream, ByteRange range);
  SarekDevice *findHome(ByteRange range);

  const size_t size;
  Copy host;
  /// Null if the host's copy is the caller's, or has not been needed.
  HostMemory hostMemory;
  /// These wrap the host's copy for the devices that work in it.
  std::vector<std::unique_ptr<SarekBuffer>> views;
  /// The other devices have copies of their own.
  std::list<Copy> copies;
  /// The device of the last access, other than a read by the host.
  SarekDevice *home = nullptr;
  std::atomic<bool> hasMappedCopy = false;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_STORAGE_H
