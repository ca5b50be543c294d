// Starts a device, and waits for it.

#include "backends/vulkan/Device.h"
#include "backends/Waits.h"
#include "core/Error.h"

#include <cstdio>

namespace sarek::runtime::vulkan {

Context &Device::getContext() {
  std::scoped_lock lock(mutex);
  if (context)
    return *context;
  context.emplace(adapter);
  if (adapter.isCpu())
    finishBeforeExit([this] { ignoreFailure([&] { synchronize(); }); });
  if (adapter.cutsLoopsShort())
    std::fprintf(
        stderr,
        "warning: the lavapipe of %s may silently end a thread's loops "
        "after 65,535 iterations in all; use Mesa 26 or later\n",
        adapter.core12.driverInfo);
  return *context;
}

void Device::synchronize() {
  Serial last = 0;
  withLock([&](Context &started) { last = started.queue.getLast(); });
  getContext().queue.await(last);
  withLock([&](Context &started) { started.queue.wait(last); });
}

} // namespace sarek::runtime::vulkan
