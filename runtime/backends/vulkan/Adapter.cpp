// Finds the physical devices, and reads their properties and limits.

#include "backends/vulkan/Adapter.h"
#include "core/Error.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <thread>

namespace sarek::runtime::vulkan {

/// The first major version of Mesa whose lavapipe is known to finish loops.
static constexpr int kFirstSoundMesa = 26;

static constexpr uint32_t kWarpSize = 32;

static int getRank(VkPhysicalDevice device) {
  static constexpr VkPhysicalDeviceType kBestFirst[] = {
      VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
      VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
      VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER};
  VkPhysicalDeviceProperties properties{};
  getLoader().vkGetPhysicalDeviceProperties(device, &properties);
  return std::ranges::find(kBestFirst, properties.deviceType) - kBestFirst;
}

static std::vector<VkPhysicalDevice> listPhysicalDevices() {
  const Loader &vk = getLoader();
  auto devices = enumerate<VkPhysicalDevice>([&](auto... out) {
    // The loader's answer when its drivers find no hardware of theirs.
    VkResult result = vk.vkEnumeratePhysicalDevices(vk.instance, out...);
    if (result == VK_ERROR_INITIALIZATION_FAILED)
      fail(SAREK_ERROR_UNAVAILABLE, "no Vulkan driver found a device");
    check(result, "list its devices");
  });
  std::multimap<int, VkPhysicalDevice> ranked;
  for (VkPhysicalDevice device : devices)
    ranked.emplace(getRank(device), device);
  std::ranges::transform(ranked, devices.begin(),
                         [](auto each) { return each.second; });
  return devices;
}

const std::vector<VkPhysicalDevice> &getPhysicalDevices() {
  static const auto *devices = new std::vector(listPhysicalDevices());
  return *devices;
}

Adapter::Adapter(VkPhysicalDevice handle) : handle(handle) {
  const Loader &vk = getLoader();
  vk.vkGetPhysicalDeviceProperties(handle, &core);
  if (core.apiVersion < VK_API_VERSION_1_2)
    fail(SAREK_ERROR_UNAVAILABLE, core.deviceName, " has Vulkan 1.",
         VK_API_VERSION_MINOR(core.apiVersion), ", and 1.2 is needed");
  vk.vkGetPhysicalDeviceMemoryProperties(handle, &memory);
  extensions = enumerate<VkExtensionProperties>([&](auto... out) {
    check(vk.vkEnumerateDeviceExtensionProperties(handle, nullptr, out...),
          "list a device's extensions");
  });
  queryFeaturesAndProperties();
  if (!features12.bufferDeviceAddress)
    fail(SAREK_ERROR_UNAVAILABLE, core.deviceName,
         " lacks the feature bufferDeviceAddress");
  chooseQueueFamily();
  bool offersWarps = mustRequireSubgroupSize() &&
                     sizeControl.minSubgroupSize <= kWarpSize &&
                     sizeControl.maxSubgroupSize >= kWarpSize;
  subgroupSize = offersWarps ? kWarpSize : core11.subgroupSize;
  driver = abi::concat(core12.driverName, ' ', core12.driverInfo);
  recognizeDriver();
  nameArch();
}

void Adapter::settleFma(bool isFused) {
  fusesFma = isFused;
  nameArch();
}

void Adapter::nameArch() {
  arch = "vulkan1.2";
  for (const Feature &feature : getArchFeatures())
    if (feature.isPresent)
      arch += abi::concat('+', feature.name);
  arch += abi::concat("+subgroup=", subgroupSize);
}

bool Adapter::hasExtension(std::string_view name) const {
  return std::ranges::any_of(
      extensions, [&](const auto &each) { return each.extensionName == name; });
}

void Adapter::queryFeaturesAndProperties() {
  VkPhysicalDeviceProperties2 properties{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  chain(properties, core11);
  chain(properties, core12);
  chain(features, features11);
  chain(features, features12);
  if (hasExtension(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME))
    chain(features, floatAtomics);
  if (hasExtension(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
    chain(features, sizeControlFeatures);
    chain(properties, sizeControl);
  }
  if (hasExtension(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    chain(properties, nvidiaCores);
  if (hasExtension(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    chain(properties, amdCores);
  if (hasExtension(kMatrixExtension)) {
    chain(features, matrixFeatures);
    if (auto list = reinterpret_cast<ListMatrixShapes>(getLoader().find(
            getLoader().instance,
            "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")))
      matrixShapes = enumerate<MatrixShape>([&](auto... out) {
        check(list(handle, out...), "list a device's matrices");
      });
  }
  if (hasExtension(kBFloatExtension))
    chain(features, bfloatFeatures);
  getLoader().vkGetPhysicalDeviceFeatures2(handle, &features);
  getLoader().vkGetPhysicalDeviceProperties2(handle, &properties);
}

/// Tuning needs timestamps. Beyond that, a queue without graphics is best: a
/// long kernel there does not hold up the display.
void Adapter::chooseQueueFamily() {
  auto families = enumerate<VkQueueFamilyProperties>([&](auto... out) {
    getLoader().vkGetPhysicalDeviceQueueFamilyProperties(handle, out...);
  });
  auto getWorth = [](const VkQueueFamilyProperties &family) {
    if (!(family.queueFlags & VK_QUEUE_COMPUTE_BIT))
      return 0;
    return 1 + (family.timestampValidBits != 0 ? 2 : 0) +
           (family.queueFlags & VK_QUEUE_GRAPHICS_BIT ? 0 : 1);
  };
  auto best = std::ranges::max_element(families, {}, getWorth);
  if (best == families.end() || getWorth(*best) == 0)
    fail(SAREK_ERROR_UNAVAILABLE, core.deviceName, " has no compute queue");
  queueFamily = best - families.begin();
  timestampBits = best->timestampValidBits;
}

bool Adapter::mustRequireSubgroupSize() const {
  return sizeControlFeatures.subgroupSizeControl &&
         (sizeControl.requiredSubgroupSizeStages &
          VK_SHADER_STAGE_COMPUTE_BIT) &&
         sizeControl.minSubgroupSize != sizeControl.maxSubgroupSize;
}

/// Old versions give their number only in this text: "Mesa 22.3.6 (LLVM ...".
static bool isOldMesa(std::string_view text) {
  constexpr std::string_view kPrefix = "Mesa ";
  if (!text.starts_with(kPrefix))
    return false;
  int major = 0;
  std::from_chars(text.data() + kPrefix.size(), text.data() + text.size(),
                  major);
  return major < kFirstSoundMesa;
}

void Adapter::recognizeDriver() {
  // RADV splits an f32 `Fma` on cards before RDNA 2, which is also the first to
  // have shading rates.
  bool isRecentRadeon =
      core12.driverID == VK_DRIVER_ID_MESA_RADV &&
      hasExtension(VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME);
  if (isRecentRadeon || core12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY)
    fusesFma = true;
  if (core12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) {
    fusesFma = false;
    hasShortLoops = isOldMesa(core12.driverInfo);
  }
}

std::string Adapter::getIdentity() const {
  return abi::concat("vulkan ", core.vendorID, ' ', core.deviceID, ' ',
                     core.driverVersion, ' ',
                     abi::join(core.pipelineCacheUUID));
}

/// Only some vendors tell.
int32_t Adapter::countMultiprocessors() const {
  return std::max({1U, nvidiaCores.shaderSMCount,
                   amdCores.activeComputeUnitCount,
                   isCpu() ? std::thread::hardware_concurrency() : 0});
}

SarekDeviceInfo Adapter::describe() const {
  const VkPhysicalDeviceLimits &limits = core.limits;
  uint64_t threads = limits.maxComputeWorkGroupInvocations;
  if (mustRequireSubgroupSize())
    threads = std::min(threads, uint64_t{subgroupSize} *
                                    sizeControl.maxComputeWorkgroupSubgroups);
  SarekDeviceInfo info{
      .name = core.deviceName,
      .arch = arch.c_str(),
      .max_threads_per_block = static_cast<int32_t>(threads),
      .shared_mem_per_block = limits.maxComputeSharedMemorySize,
      .warp_size = kWarpSize,
      .multiprocessor_count = countMultiprocessors(),
      .is_cpu = isCpu(),
      .supports_fp64 = features.features.shaderFloat64 != VK_FALSE,
      .supports_atomics = true,
      .driver = driver.c_str()};
  for (size_t axis = 0; axis < 3; ++axis) {
    info.max_block_dims[axis] =
        std::min<uint64_t>(limits.maxComputeWorkGroupSize[axis], threads);
    info.max_grid_dims[axis] =
        std::min<uint32_t>(limits.maxComputeWorkGroupCount[axis], INT32_MAX);
  }
  for (uint32_t i = 0; i < memory.memoryHeapCount; ++i)
    if (memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
      info.total_global_mem =
          std::max<int64_t>(info.total_global_mem, memory.memoryHeaps[i].size);
  return info;
}

} // namespace sarek::runtime::vulkan
