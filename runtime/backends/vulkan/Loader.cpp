// Opens the Vulkan loader, creates the process's instance, and words errors.

#include "backends/vulkan/Loader.h"
#include "backends/Library.h"

namespace sarek::runtime::vulkan {

static std::string describe(VkResult result) {
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return "the host is out of memory";
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    return "the device is out of memory";
  case VK_ERROR_TOO_MANY_OBJECTS:
    return "the driver allows no more allocations";
  case VK_ERROR_MEMORY_MAP_FAILED:
    return "the host has no room to map the memory";
  case VK_ERROR_INITIALIZATION_FAILED:
    return "the driver failed (VK_ERROR_INITIALIZATION_FAILED)";
  case VK_ERROR_LAYER_NOT_PRESENT:
    return "a layer that the environment asks for is not installed";
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return "no Vulkan driver is installed, or none could be loaded";
  case VK_ERROR_UNKNOWN:
    return "the driver gives no reason (VK_ERROR_UNKNOWN)";
  default:
    return abi::concat("VkResult ", static_cast<int>(result));
  }
}

bool lacksMemory(VkResult result) {
  return result == VK_ERROR_OUT_OF_HOST_MEMORY ||
         result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
         result == VK_ERROR_TOO_MANY_OBJECTS ||
         result == VK_ERROR_MEMORY_MAP_FAILED;
}

void check(VkResult result, std::string_view action) {
  // Positive results are not errors.
  if (result >= VK_SUCCESS)
    return;
  if (result == VK_ERROR_DEVICE_LOST)
    fail(SAREK_ERROR_FAULT,
         "a kernel crashed or ran too long, and the Vulkan device is lost to "
         "this process; SAREK_CHECK=1 finds accesses outside an array");
  fail(lacksMemory(result) ? SAREK_ERROR_OUT_OF_MEMORY : SAREK_ERROR_DRIVER,
       "Vulkan could not ", action, ": ", describe(result));
}

static VkInstance createInstance(PFN_vkCreateInstance make) {
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pEngineName = "Sarek",
                                .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  if (VkResult result = make(&info, nullptr, &instance); result != VK_SUCCESS)
    fail(SAREK_ERROR_UNAVAILABLE, describe(result));
  return instance;
}

static Loader openLoader() {
  void *library = openLibrary("libvulkan.so.1", "the Vulkan loader");
  const char *problem = "the Vulkan loader is older than version 1.2";
  PFN_vkGetInstanceProcAddr find = nullptr;
  bind(find, dlsym(library, "vkGetInstanceProcAddr"), "vkGetInstanceProcAddr",
       problem);
  PFN_vkCreateInstance make = nullptr;
  bind(make, find(nullptr, "vkCreateInstance"), "vkCreateInstance", problem);
  Loader loader{createInstance(make), find};
#define SAREK_BIND(name)                                                       \
  bind(loader.name, find(loader.instance, #name), #name, problem);
  SAREK_VULKAN_FUNCTIONS(SAREK_BIND)
#undef SAREK_BIND
  return loader;
}

const Loader &getLoader() {
  static const Loader loader = openLoader();
  return loader;
}

} // namespace sarek::runtime::vulkan
