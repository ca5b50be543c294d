// The Vulkan functions that the back end calls, from a loader that is opened at
// run time.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_LOADER_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_LOADER_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <memory>
#include <string_view>
#include <vector>

#define SAREK_VULKAN_FUNCTIONS(X)                                              \
  X(vkAllocateCommandBuffers)                                                  \
  X(vkAllocateMemory)                                                          \
  X(vkBeginCommandBuffer)                                                      \
  X(vkBindBufferMemory)                                                        \
  X(vkCmdBindPipeline)                                                         \
  X(vkCmdCopyBuffer)                                                           \
  X(vkCmdDispatch)                                                             \
  X(vkCmdFillBuffer)                                                           \
  X(vkCmdPipelineBarrier)                                                      \
  X(vkCmdPushConstants)                                                        \
  X(vkCmdResetQueryPool)                                                       \
  X(vkCmdUpdateBuffer)                                                         \
  X(vkCmdWriteTimestamp)                                                       \
  X(vkCreateBuffer)                                                            \
  X(vkCreateCommandPool)                                                       \
  X(vkCreateComputePipelines)                                                  \
  X(vkCreateDescriptorSetLayout)                                               \
  X(vkCreateDevice)                                                            \
  X(vkCreatePipelineCache)                                                     \
  X(vkCreatePipelineLayout)                                                    \
  X(vkCreateQueryPool)                                                         \
  X(vkCreateSemaphore)                                                         \
  X(vkCreateShaderModule)                                                      \
  X(vkDestroyBuffer)                                                           \
  X(vkDestroyCommandPool)                                                      \
  X(vkDestroyDescriptorSetLayout)                                              \
  X(vkDestroyDevice)                                                           \
  X(vkDestroyPipeline)                                                         \
  X(vkDestroyPipelineCache)                                                    \
  X(vkDestroyPipelineLayout)                                                   \
  X(vkDestroyQueryPool)                                                        \
  X(vkDestroySemaphore)                                                        \
  X(vkDestroyShaderModule)                                                     \
  X(vkEndCommandBuffer)                                                        \
  X(vkEnumerateDeviceExtensionProperties)                                      \
  X(vkEnumeratePhysicalDevices)                                                \
  X(vkFreeMemory)                                                              \
  X(vkGetBufferDeviceAddress)                                                  \
  X(vkGetBufferMemoryRequirements)                                             \
  X(vkGetDeviceProcAddr)                                                       \
  X(vkGetDeviceQueue)                                                          \
  X(vkGetPhysicalDeviceFeatures2)                                              \
  X(vkGetPhysicalDeviceMemoryProperties)                                       \
  X(vkGetPhysicalDeviceProperties)                                             \
  X(vkGetPhysicalDeviceProperties2)                                            \
  X(vkGetPhysicalDeviceQueueFamilyProperties)                                  \
  X(vkGetPipelineCacheData)                                                    \
  X(vkGetQueryPoolResults)                                                     \
  X(vkGetSemaphoreCounterValue)                                                \
  X(vkMapMemory)                                                               \
  X(vkQueueSubmit)                                                             \
  X(vkResetCommandBuffer)                                                      \
  X(vkWaitSemaphores)

namespace sarek::runtime::vulkan {

/// The functions serve every device of the instance.
struct Loader {
  VkInstance instance = nullptr;
  /// Finds a function that not every driver has.
  PFN_vkGetInstanceProcAddr find = nullptr;
#define SAREK_DECLARE(name) PFN_##name name = nullptr;
  SAREK_VULKAN_FUNCTIONS(SAREK_DECLARE)
#undef SAREK_DECLARE
};

/// Throws if there is no loader or no driver.
const Loader &getLoader();

bool lacksMemory(VkResult result);

/// Throws "Vulkan could not ACTION: ..." unless the call succeeded.
void check(VkResult result, std::string_view action);

/// Calls `query(count, items)` for the count, and then for the items.
template <typename Item, typename Query>
std::vector<Item> enumerate(Query query) {
  uint32_t count = 0;
  query(&count, nullptr);
  std::vector<Item> items(count);
  if (count != 0)
    query(&count, items.data());
  items.resize(count);
  return items;
}

/// Puts `link` into the `pNext` chain of `head`.
template <typename Head, typename Link>
void chain(Head &head, Link &link) {
  link.pNext = const_cast<void *>(head.pNext);
  head.pNext = &link;
}

template <typename Object>
struct Destroyer {
  using Function = void (*)(VkDevice, Object *, const VkAllocationCallbacks *);

  void operator()(Object *object) const { destroy(device, object, nullptr); }

  VkDevice device = nullptr;
  Function destroy = nullptr;
};

/// Owns an object of a device, such as a `VkBuffer`.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>,
                              Destroyer<std::remove_pointer_t<Handle>>>;

template <typename Info, typename Object>
Owned<Object *> create(VkDevice device,
                       VkResult (*make)(VkDevice, const Info *,
                                        const VkAllocationCallbacks *,
                                        Object **),
                       typename Destroyer<Object>::Function destroy,
                       const Info &info, std::string_view action) {
  Object *object = nullptr;
  check(make(device, &info, nullptr, &object), action);
  return {object, {device, destroy}};
}

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_LOADER_H
