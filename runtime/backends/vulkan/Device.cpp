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
  if (adapter.isCpu())
    finishBeforeExit([this] { ignoreFailure([&] { synchronize(); }); });
  return *context;
}

void Device::synchronize() {
  Serial last = 0;
  withLock([&](Context &started) { last = started.queue.getLast(); });
  getContext().queue.await(last);
  withLock([&](Context &started) { started.queue.wait(last); });
}

} // namespace sarek::runtime::vulkan
