// The bytes that a vector and its slices share: a copy on the host and on each
// device that has used them, and which stretches of each are current.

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

  void setRelease(SarekRelease function, void *argument) {
    release = function;
    user = argument;
  }

  /// An address that has the alignment of every copy, and that overlaps
  /// nothing else unless the host's copy does.
  uint64_t getNominalAddress() const { return nominal; }
  /// The same, but the true one where others may know it, and so overlap it.
  uint64_t getVisibleAddress(SarekDevice &device);

  /// Calls `work` with the range's address in the host's copy, under the lock.
  template <typename Work>
  void visit(Range range, SarekAccess access, Work work) {
    std::scoped_lock lock(mutex);
    prepareOnHost(range, access);
    perform(nullptr, range, access,
            [&] { work(toPointer(host.address + range.begin)); });
  }
  void read(Range range, void *data);
  void write(Range range, const void *data);
  void fill(Range range, std::span<const std::byte> pattern);
  void copyFrom(Range range, Storage &source, Range sourceRange);

  enum class Purpose : uint8_t {
    Use,
    /// A new copy holds only the range.
    Partition,
    /// The address leaves the runtime.
    Map
  };
  /// Returns the address of the range.
  uint64_t move(Range range, SarekDevice *device, SarekAccess access,
                Purpose purpose);
  bool isCurrent(Range range, SarekDevice *device);
  void evict(SarekDevice &device);

  // The steps of an access, for a caller that holds the lock from the first to
  // the last: all is prepared, then addresses are taken and the work is queued,
  // and only if that succeeds is it committed.
  void prepare(SarekStream *stream, Range range, SarekAccess access);
  /// Of byte 0, which the copy may not hold.
  uint64_t getAddress(SarekDevice *device);
  void commit(SarekStream *stream, Range range, SarekAccess access);
  /// In place of `commit`, after work that failed and may have run in part.
  void abandon(SarekStream *stream, Range range, SarekAccess access);
  /// Calls `work`, and then one of the two.
  template <typename Work>
  void perform(SarekStream *stream, Range range, SarekAccess access,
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

private:
  struct Copy {
    /// Null for the host's.
    SarekDevice *device = nullptr;
    /// What it has memory for.
    Range extent;
    /// Of byte 0.
    uint64_t address = 0;
    std::unique_ptr<SarekBuffer> buffer;
    RangeSet current;
    Hazards hazards;
    bool isMapped = false;
  };

  Range getWhole() const { return {0, size}; }
  Copy *find(SarekDevice *device);
  Copy &reserve(SarekDevice *device, Range range, Purpose purpose);
  void reserveHost();
  void prepareOnHost(Range range, SarekAccess access);
  void grow(Copy &copy, Range extent);
  void bringToHost(Range range);
  void bringToDevice(Copy &copy, SarekStream &stream, Range range);
  bool lacks(Copy *copy, Range range);
  SarekDevice *findHome(Range range);

  const size_t size;
  uint64_t nominal = 0;
  Copy host;
  /// Null if the host's copy is the caller's, or has not been needed.
  HostMemory hostMemory;
  /// The host's copy, as the devices that work in it know it.
  std::vector<std::unique_ptr<SarekBuffer>> views;
  /// Those of the other devices.
  std::list<Copy> copies;
  /// The device of the last access, other than a read by the host.
  SarekDevice *home = nullptr;
  std::atomic<bool> hasMappedCopy = false;
  SarekRelease release = nullptr;
  void *user = nullptr;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_STORAGE_H
