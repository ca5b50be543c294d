// An open device: its queue and its memory, which are made on first use.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_DEVICE_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_DEVICE_H

#include "backends/vulkan/Backlog.h"
#include "backends/vulkan/LoopGuard.h"

#include <mutex>

namespace sarek::runtime::vulkan {

struct Context {
  explicit Context(const Adapter &adapter)
      : handle(adapter.createDevice()), queue(adapter, handle.get()),
        memory(adapter, handle.get(), queue) {}

  OwnedDevice handle;
  /// Guards all that follows, and the device's events.
  std::mutex mutex;
  Queue queue;
  Memory memory;
  LoopGuard loopGuard;
  Backlog backlog{mutex, queue, memory};
};

class Device {
public:
  explicit Device(VkPhysicalDevice handle);

  /// Creating it takes long and holds memory, so it waits for first use.
  Context &getContext();

  /// Runs `body` with all earlier launches in the queue.
  template <typename Body>
  void withLock(Body body) {
    Context &started = getContext();
    std::scoped_lock lock(started.mutex);
    started.backlog.flush();
    body(started);
  }

  /// Leaves the device to other threads while it waits.
  void synchronize();

  /// Does not change once the device is open.
  Adapter adapter;

private:
  std::mutex mutex;
  std::optional<Context> context;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_DEVICE_H
