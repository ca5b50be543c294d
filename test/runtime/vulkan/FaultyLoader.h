// A library that stands in for the Vulkan loader. It passes each call on to the
// real one, unless a test makes it fail.

#ifndef SAREK_TEST_RUNTIME_VULKAN_FAULTYLOADER_H
#define SAREK_TEST_RUNTIME_VULKAN_FAULTYLOADER_H

#include "../DriverFault.h"

#include <atomic>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace sarek::test {

[[gnu::visibility("default")]] extern DriverFault vulkanFault;

/// Edits what a device reports when it is opened.
[[gnu::visibility("default")]] extern void (*editVulkanLimits)(
    VkPhysicalDeviceLimits &);

/// Makes a device claim a driver that Sarek knows nothing about.
[[gnu::visibility("default")]] extern bool hidesVulkanDriver;
/// How many dispatches have been recorded.
[[gnu::visibility("default")]] extern std::atomic<int> vulkanDispatches;

/// Null unless the driver has made up its card, which lacks that function.
PFN_vkVoidFunction findInMadeUpCard(const char *name);

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_VULKAN_FAULTYLOADER_H
