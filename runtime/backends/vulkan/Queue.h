// A device's one queue. Its submissions run one after the other, and each sees
// all that the earlier ones wrote.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_QUEUE_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_QUEUE_H

#include "backends/vulkan/Adapter.h"

#include <array>
#include <atomic>

namespace sarek::runtime::vulkan {

/// Submissions are numbered from 1.
using Serial = uint64_t;

/// The end of a submission.
struct Moment {
  Serial serial = 0;
  /// Known once the queue has waited for the submission.
  uint64_t ticks = 0;
};

/// Who reads a submission's results, besides later submissions.
enum class Reader : uint8_t { Device, Host };

/// Makes what dispatches and copies wrote visible to those that follow.
void recordBarrier(VkCommandBuffer commands, Reader reader);

/// Only `await` and `isDone` are thread-safe.
class Queue {
public:
  Queue(const Adapter &adapter, VkDevice device);

  /// Starts what `record(commands)` records.
  template <typename Record>
  Serial submit(Reader reader, Record record) {
    record(begin());
    return end(reader);
  }

  void await(Serial serial) const;
  bool isDone(Serial serial) const;
  Serial getLast() const { return submitted; }
  /// Waits, and then frees the submissions' batches and reads their times.
  void wait(Serial serial);
  void finish() { wait(submitted); }

  /// Once it is lost, all work and all waits fail.
  bool isLost() const { return lost; }
  void markLost() { lost = true; }

  /// When all that has been submitted is done, or now if it already is.
  std::shared_ptr<const Moment> mark();

private:
  /// What one submission needs. They are reused in turn.
  struct Batch {
    VkCommandBuffer commands = nullptr;
    std::shared_ptr<Moment> moment;
  };

  static constexpr uint32_t kBatches = 64;

  /// Like `check`, but fails for ever once the device is lost: a driver may
  /// then report success, though the memory's contents are undefined.
  void verify(VkResult result, std::string_view action) const;
  VkCommandBuffer begin();
  Serial end(Reader reader);
  void retireOldest();

  const Loader &vk = getLoader();
  VkDevice device;
  VkQueue queue = nullptr;
  Owned<VkCommandPool> pool;
  /// Its value is the serial of the last submission that is done.
  Owned<VkSemaphore> progress;
  /// It holds a timestamp for each batch, and is null if the device has none.
  Owned<VkQueryPool> timestamps;
  /// A submission has the batch at its serial modulo their count.
  std::array<Batch, kBatches> batches;
  Serial submitted = 0, retired = 0;
  mutable std::atomic<bool> lost = false;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_QUEUE_H
