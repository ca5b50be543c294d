// Wraps the real loader's functions.

#include "FaultyLoader.h"
#include "backends/vulkan/Loader.h"

#include <dlfcn.h>

namespace sarek::test {

DriverFault vulkanFault;
void (*editVulkanLimits)(VkPhysicalDeviceLimits &) = nullptr;
bool hidesVulkanDriver = false;
std::atomic<int> vulkanDispatches = 0;

/// Each use has a lambda of its own as `Tag`, and so variables of its own.
template <typename Tag, typename Result, typename... Parameters>
static PFN_vkVoidFunction wrap(Tag, const char *name,
                               Result (*function)(Parameters...)) {
  if constexpr (std::is_same_v<Result, VkResult>) {
    static const char *ownName = name;
    static auto *real = function;
    function = [](Parameters... arguments) {
      if (!vulkanFault.strikes(ownName))
        return real(arguments...);
      return vulkanFault.status == 0
                 ? VK_ERROR_OUT_OF_HOST_MEMORY
                 : static_cast<VkResult>(vulkanFault.status);
    };
  }
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

static PFN_vkGetPhysicalDeviceProperties realGetProperties = nullptr;

static void getProperties(VkPhysicalDevice device,
                          VkPhysicalDeviceProperties *properties) {
  realGetProperties(device, properties);
  if (editVulkanLimits)
    editVulkanLimits(properties->limits);
}

static PFN_vkGetPhysicalDeviceProperties2 realGetProperties2 = nullptr;

static void getProperties2(VkPhysicalDevice device,
                           VkPhysicalDeviceProperties2 *properties) {
  realGetProperties2(device, properties);
  for (auto *link = static_cast<VkBaseOutStructure *>(properties->pNext);
       link && hidesVulkanDriver; link = link->pNext)
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES)
      reinterpret_cast<VkPhysicalDeviceVulkan12Properties *>(link)->driverID =
          VK_DRIVER_ID_GOOGLE_SWIFTSHADER;
}

static PFN_vkCmdDispatch realDispatch = nullptr;

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y,
                     uint32_t z) {
  realDispatch(commands, x, y, z);
  ++vulkanDispatches;
}

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction
vkGetInstanceProcAddr(VkInstance instance, const char *name) {
  static auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(SAREK_REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr"));
  PFN_vkVoidFunction found = find(instance, name);
  std::string_view wanted = name;
  if (PFN_vkVoidFunction fake = findInMadeUpCard(name))
    return fake;
  if (found && wanted == "vkGetPhysicalDeviceProperties") {
    realGetProperties = reinterpret_cast<decltype(realGetProperties)>(found);
    return reinterpret_cast<PFN_vkVoidFunction>(getProperties);
  }
  if (found && wanted == "vkGetPhysicalDeviceProperties2") {
    realGetProperties2 = reinterpret_cast<decltype(realGetProperties2)>(found);
    return reinterpret_cast<PFN_vkVoidFunction>(getProperties2);
  }
  if (found && wanted == "vkCmdDispatch") {
    realDispatch = reinterpret_cast<PFN_vkCmdDispatch>(found);
    return reinterpret_cast<PFN_vkVoidFunction>(dispatch);
  }
#define SAREK_WRAP(function)                                                   \
  if (found && wanted == #function)                                            \
    return wrap([] {}, #function, reinterpret_cast<PFN_##function>(found));
  SAREK_VULKAN_FUNCTIONS(SAREK_WRAP)
#undef SAREK_WRAP
  return found;
}

} // namespace sarek::test
