// Records a kernel's arguments and dispatches.

#include "backends/vulkan/Kernel.h"

#include <algorithm>

namespace sarek::runtime::vulkan {

/// The update is a command, so it follows the kernel's earlier launches.
static void recordUpdate(VkCommandBuffer commands, AllocationOffset place,
                         std::span<const std::byte> bytes) {
  constexpr size_t kMostBytes = 65536;
  for (size_t done = 0; done < bytes.size(); done += kMostBytes)
    getLoader().vkCmdUpdateBuffer(
        commands, place.allocation.buffer.get(), place.offset + done,
        std::min(kMostBytes, bytes.size() - done), &bytes[done]);
  recordBarrier(commands, Reader::Device);
}

static void recordSlots(VkCommandBuffer commands, const Memory &memory,
                        const Kernel &kernel, std::span<const uint64_t> slots) {
  if (const Bindings *bindings = kernel.shader->getBindings())
    return bindings->record(commands, kernel.shader->getLayout(), memory,
                            slots);
  std::array<uint64_t, kMostPushedSlots> pushed{kernel.slots};
  if (kernel.slots != 0)
    recordUpdate(commands, memory.locate(kernel.slots), std::as_bytes(slots));
  else
    std::ranges::copy(slots, pushed.begin());
  getLoader().vkCmdPushConstants(commands, kernel.shader->getLayout(),
                                 VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(pushed),
                                 pushed.data());
}

void recordParts(VkCommandBuffer commands, const Memory &memory,
                 const Kernel &kernel, VkPipeline pipeline,
                 std::span<const SarekDispatch> parts) {
  getLoader().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                pipeline);
  for (const SarekDispatch &part : parts) {
    // Parts may overlap, unless each overwrites the slots of the one before.
    if (kernel.slots != 0 && &part != parts.data())
      recordBarrier(commands, Reader::Device);
    recordSlots(commands, memory, kernel, {part.slots, part.slot_count});
    getLoader().vkCmdDispatch(commands, part.grid[0], part.grid[1],
                              part.grid[2]);
  }
}

} // namespace sarek::runtime::vulkan
