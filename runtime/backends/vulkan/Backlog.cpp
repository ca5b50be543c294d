// The launching thread submits full batches, and a watcher thread submits the
// end of a series if the program leaves the device alone.

#include "backends/vulkan/Backlog.h"
#include "backends/Waits.h"
#include "core/Error.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace sarek::runtime::vulkan {

/// Launches that are closer than this form a series.
static constexpr std::chrono::microseconds kLongestGap(50);
static constexpr std::chrono::microseconds kLongestHold(200);

void Backlog::launch(const Shader &kernel, VkPipeline pipeline,
                     std::span<const SarekDispatch> parts) {
  Clock::time_point now = Clock::now();
  // Recording a foreign shader's bindings can fail, which its caller must see.
  if (batchSize == 1 || now - lastLaunch > kLongestGap || parts.size() != 1 ||
      kernel.getBindings() || isClosed || queue.isLost() || !startWatcher()) {
    flush();
    queue.submit(memory.getReader(), [&](VkCommandBuffer commands) {
      kernel.record(commands, memory, pipeline, parts);
    });
    batchSize = 2;
    lastLaunch = Clock::now();
    return;
  }
  held.reserve(kLargestBatch);
  size_t firstSlot = slots.size();
  slots.insert(slots.end(), parts[0].slots,
               parts[0].slots + parts[0].slot_count);
  held.push_back({&kernel, pipeline, parts[0], firstSlot});
  lastLaunch = now;
  if (held.size() == 1)
    heldSince = now;
  if (held.size() == batchSize) {
    submitHeld();
    batchSize = std::min(2 * batchSize, kLargestBatch);
    lastLaunch = Clock::now();
  } else if (std::exchange(isWatcherAsleep, false)) {
    arrived.notify_one();
  }
}

void Backlog::recordHeld(VkCommandBuffer commands) {
  // The buffer of the kernel with the most slots has room for those of all.
  uint64_t buffer = std::ranges::max(held, {}, [](const Held &launch) {
                      return launch.dispatch.slot_count;
                    }).kernel->slotBuffer;
  if (buffer != 0)
    recordUpdate(commands, memory.locate(buffer), slots);
  for (Held &launch : held) {
    if (&launch != held.data())
      recordBarrier(commands, Reader::Device);
    launch.dispatch.slots = slots.data() + launch.firstSlot;
    launch.kernel->record(commands, launch.pipeline, launch.dispatch,
                          buffer + launch.firstSlot * sizeof(uint64_t));
  }
}

/// The launches have been reported as started. So if they cannot be submitted,
/// the device counts as lost, rather than go on without their writes.
void Backlog::submitHeld() noexcept {
  if (held.empty())
    return;
  auto record = [&](VkCommandBuffer commands) { recordHeld(commands); };
  auto submit = [&]() -> std::optional<SarekErrorCode> {
    SarekError *error =
        guard([&] { queue.submit(memory.getReader(), record); });
    if (!error)
      return std::nullopt;
    SarekErrorCode code = sarekErrorCode(error);
    sarekErrorFree(error);
    return code;
  };
  if (waitPatiently(submit, [](std::optional<SarekErrorCode> code) {
        return code == SAREK_ERROR_OUT_OF_MEMORY;
      }))
    queue.markLost();
  held.clear();
  slots.clear();
}

void Backlog::flush() noexcept {
  submitHeld();
  batchSize = 1;
}

void Backlog::close() {
  flush();
  isClosed = true;
}

bool Backlog::startWatcher() {
  if (!hasWatcher)
    ignoreFailure([&] {
      std::thread([this] { watch(); }).detach();
      hasWatcher = true;
    });
  return hasWatcher;
}

/// It stays awake while a series lasts, as waking it would slow a launch down.
void Backlog::watch() {
  std::unique_lock lock(mutex);
  while (true) {
    Clock::time_point now = Clock::now();
    if (!held.empty() && now - heldSince >= kLongestHold) {
      submitHeld();
    } else if (held.empty() && now - lastLaunch >= kLongestHold) {
      isWatcherAsleep = true;
      arrived.wait(lock, [&] { return !isWatcherAsleep; });
    } else {
      arrived.wait_until(lock, (held.empty() ? now : heldSince) + kLongestHold);
    }
  }
}

} // namespace sarek::runtime::vulkan
