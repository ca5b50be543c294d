// Holds launches back while they come in quick succession, and submits them
// together, as a submission costs several times what a dispatch does.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_BACKLOG_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_BACKLOG_H

#include "backends/vulkan/Shader.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

namespace sarek::runtime::vulkan {

/// All calls need the mutex. It must last as long as the process if it has been
/// given launches, since it may then have a thread.
class Backlog {
public:
  Backlog(std::mutex &mutex, Queue &queue, const Memory &memory)
      : mutex(mutex), queue(queue), memory(memory) {}

  /// Submits the launch, now or very soon.
  void launch(const Shader &kernel, VkPipeline pipeline,
              std::span<const SarekDispatch> parts);

  /// Submits what is held, which must precede any other use of the device.
  void flush() noexcept;

  /// Flushes, and holds no launch from now on.
  void close();

private:
  using Clock = std::chrono::steady_clock;

  struct Held {
    const Shader *kernel;
    VkPipeline pipeline;
    SarekDispatch dispatch;
    size_t firstSlot;
  };

  void recordHeld(VkCommandBuffer commands);
  void submitHeld() noexcept;
  bool startWatcher();
  [[noreturn]] void watch();

  std::mutex &mutex;
  Queue &queue;
  const Memory &memory;
  std::vector<Held> held;
  std::vector<uint64_t> slots;
  /// How many launches fill the next submission. It doubles along a series, so
  /// the device starts at once, and has work while the next ones gather.
  size_t batchSize = 1;
  Clock::time_point lastLaunch, heldSince;
  bool hasWatcher = false, isWatcherAsleep = false, isClosed = false;
  std::condition_variable arrived;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_BACKLOG_H
