// A physical device: what it offers, and how it is opened.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_ADAPTER_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_ADAPTER_H

#include "backends/vulkan/Loader.h"
#include "backends/vulkan/Matrices.h"
#include "backends/vulkan/Spirv.h"

#include <optional>
#include <string>

namespace sarek::runtime::vulkan {

struct DeviceDestroyer {
  void operator()(VkDevice device) const {
    getLoader().vkDestroyDevice(device, nullptr);
  }
};
using OwnedDevice =
    std::unique_ptr<std::remove_pointer_t<VkDevice>, DeviceDestroyer>;

/// Discrete GPUs come first, and CPUs last.
const std::vector<VkPhysicalDevice> &getPhysicalDevices();

class Adapter {
public:
  /// Throws if the device cannot run Sarek's kernels.
  explicit Adapter(VkPhysicalDevice handle);
  Adapter(const Adapter &) = delete;
  Adapter &operator=(const Adapter &) = delete;

  /// The strings in the result belong to the adapter.
  SarekDeviceInfo describe() const;
  /// Opens the device with one queue, and enables those of `getAllFeatures()`
  /// that it has.
  OwnedDevice createDevice() const;

  /// Lists the features of `arch`, and those that only external kernels use.
  std::vector<Feature> getAllFeatures() const;
  bool isCpu() const { return core.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }
  /// Whether it is a lavapipe that ends loops after 65,535 iterations.
  bool cutsLoopsShort() const { return hasShortLoops; }
  /// Names the device and its driver's build, for keys of the cache.
  std::string getIdentity() const;
  /// Gives `fusesFma` a value, and `arch` the feature if it is true.
  void settleFma(bool isFused);
  /// Whether a pipeline has to ask for the subgroup size that `arch` names.
  bool mustRequireSubgroupSize() const;
  bool canRequireFullSubgroups() const {
    return sizeControlFeatures.computeFullSubgroups;
  }

  VkPhysicalDeviceProperties core{};
  VkPhysicalDeviceVulkan11Properties core11{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): until queried
  VkPhysicalDeviceVulkan12Properties core12{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceMemoryProperties memory{};
  /// This is 32 if the driver offers that, and else the driver's usual size.
  uint32_t subgroupSize = 0;
  /// Whether `Fma` rounds once, if that is known.
  std::optional<bool> fusesFma;
  uint32_t queueFamily = 0;
  /// The width of a timestamp. It is zero if the queue has no timestamps.
  uint32_t timestampBits = 0;

private:
  void queryFeaturesAndProperties();
  void chooseQueueFamily();
  void recognizeDriver();
  void nameArch();
  std::vector<Feature> getArchFeatures() const;
  bool hasSubgroup(VkSubgroupFeatureFlags operation) const;
  bool hasMemoryModel() const;
  bool hasMatrices(uint32_t side, uint32_t factor) const;
  bool hasExtension(std::string_view name) const;
  int32_t countMultiprocessors() const;

  VkPhysicalDevice handle;
  std::vector<VkExtensionProperties> extensions;
  std::string arch, driver;
  bool hasShortLoops = false;

  // An extension's structure stays zero if the device lacks the extension.
  VkPhysicalDeviceFeatures2 features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features features11{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT floatAtomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT sizeControlFeatures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizeControl{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidiaCores{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amdCores{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  MatrixFeatures matrixFeatures;
  BFloatFeatures bfloatFeatures;
  std::vector<MatrixShape> matrixShapes;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_ADAPTER_H
