// Under RADV_FORCE_FAMILY, Mesa's driver for AMD makes up a card that builds
// pipelines, but has neither memory nor a working queue. These stand in for
// both: memory is the host's, copies are done at once, and dispatches are
// dropped.

#include "FaultyLoader.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <span>
#include <string_view>

namespace sarek::test {

static constexpr VkDeviceSize kHeapBytes = VkDeviceSize{16} << 30;

static void describeMemory(VkPhysicalDevice,
                           VkPhysicalDeviceMemoryProperties *memory) {
  *memory = {.memoryTypeCount = 1,
             .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |
                              VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                              VK_MEMORY_PROPERTY_HOST_COHERENT_BIT}},
             .memoryHeapCount = 1,
             .memoryHeaps = {{kHeapBytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

/// A buffer is its own memory, and its handle is its address.
static VkResult createBuffer(VkDevice, const VkBufferCreateInfo *info,
                             const VkAllocationCallbacks *, VkBuffer *buffer) {
  *buffer = static_cast<VkBuffer>(std::calloc(info->size, 1));
  return *buffer ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static void copy(VkCommandBuffer, VkBuffer from, VkBuffer to, uint32_t count,
                 const VkBufferCopy *regions) {
  for (const VkBufferCopy &region : std::span(regions, count))
    std::memmove(reinterpret_cast<char *>(to) + region.dstOffset,
                 reinterpret_cast<char *>(from) + region.srcOffset,
                 region.size);
}

static void fill(VkCommandBuffer, VkBuffer buffer, VkDeviceSize offset,
                 VkDeviceSize size, uint32_t word) {
  for (VkDeviceSize done = 0; done < size; done += sizeof word)
    std::memcpy(reinterpret_cast<char *>(buffer) + offset + done, &word,
                sizeof word);
}

/// The back end maps a buffer's memory right after it has bound it.
static thread_local VkBuffer lastBound = nullptr;

PFN_vkVoidFunction findInMadeUpCard(const char *name) {
  auto succeed = [](auto...) { return VK_SUCCESS; };
  auto ignore = [](auto...) {};
#define SAREK_FAKE(function, ...)                                              \
  {                                                                            \
    #function, reinterpret_cast<PFN_vkVoidFunction>(                           \
                   static_cast<PFN_##function>(__VA_ARGS__))                   \
  }
  static const std::map<std::string_view, PFN_vkVoidFunction> functions{
      SAREK_FAKE(vkGetPhysicalDeviceMemoryProperties, describeMemory),
      SAREK_FAKE(vkCreateBuffer, createBuffer),
      SAREK_FAKE(vkDestroyBuffer,
                 [](auto, VkBuffer buffer, auto) { std::free(buffer); }),
      SAREK_FAKE(vkGetBufferMemoryRequirements,
                 [](auto, auto, auto *needs) { *needs = {1, 1, 1}; }),
      SAREK_FAKE(vkBindBufferMemory,
                 [](auto, VkBuffer buffer, auto, auto) {
                   lastBound = buffer;
                   return VK_SUCCESS;
                 }),
      SAREK_FAKE(vkMapMemory,
                 [](auto, auto, auto, auto, auto, void **data) {
                   *data = lastBound;
                   return VK_SUCCESS;
                 }),
      SAREK_FAKE(vkGetBufferDeviceAddress,
                 [](auto, const VkBufferDeviceAddressInfo *info) {
                   return reinterpret_cast<VkDeviceAddress>(info->buffer);
                 }),
      SAREK_FAKE(vkGetSemaphoreCounterValue,
                 [](auto, auto, uint64_t *reached) {
                   *reached = UINT64_MAX;
                   return VK_SUCCESS;
                 }),
      // The handles of these two stay null, so they are never destroyed.
      SAREK_FAKE(vkAllocateMemory, succeed),
      SAREK_FAKE(vkCreateSemaphore, succeed),
      SAREK_FAKE(vkQueueSubmit, succeed), SAREK_FAKE(vkWaitSemaphores, succeed),
      SAREK_FAKE(vkGetQueryPoolResults, succeed),
      SAREK_FAKE(vkResetCommandBuffer, succeed),
      SAREK_FAKE(vkBeginCommandBuffer, succeed),
      SAREK_FAKE(vkEndCommandBuffer, succeed),
      SAREK_FAKE(vkCmdBindPipeline, ignore), SAREK_FAKE(vkCmdCopyBuffer, copy),
      SAREK_FAKE(vkCmdDispatch, ignore),
      SAREK_FAKE(vkCmdPipelineBarrier, ignore),
      SAREK_FAKE(vkCmdPushConstants, ignore),
      SAREK_FAKE(vkCmdResetQueryPool, ignore),
      SAREK_FAKE(vkCmdWriteTimestamp, ignore),
      SAREK_FAKE(vkCmdFillBuffer, fill), SAREK_FAKE(vkCmdUpdateBuffer, ignore)};
#undef SAREK_FAKE
  auto found = functions.find(name);
  return found != functions.end() && std::getenv("RADV_FORCE_FAMILY")
             ? found->second
             : nullptr;
}

} // namespace sarek::test
