// Starts a device, and waits for it.

#include "backends/vulkan/Device.h"
#include "backends/Waits.h"
#include "backends/vulkan/FmaProbe.h"
#include "core/Error.h"

namespace sarek::runtime::vulkan {

Device::Device(VkPhysicalDevice handle) : adapter(handle) {
  if (!adapter.fusesFma.has_value())
    adapter.settleFma(probeFusedFma(adapter));
}

Context &Device::getContext() {
  std::scoped_lock lock(mutex);
  if (context)
    return *context;
  context.emplace(adapter);
  finishBeforeExit([this] {
    ignoreFailure([&] {
      // The backlog's thread must not call a driver that is shutting down.
      withLock([](Context &started) { started.backlog.close(); });
      if (adapter.isCpu())
        synchronize();
    });
  });
  return *context;
}

void Device::synchronize() {
  Serial last = 0;
  withLock([&](Context &started) { last = started.queue.getLast(); });
  getContext().queue.await(last);
  withLock([&](Context &started) { started.queue.wait(last); });
}

} // namespace sarek::runtime::vulkan
