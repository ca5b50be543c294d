// The descriptors and push constants of a shader that Sarek did not compile.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_BINDINGS_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_BINDINGS_H

#include "backends/vulkan/Memory.h"
#include "sarek-runtime/Backend.h"

namespace sarek::runtime::vulkan {

/// The shader's arrays are bindings 0, 1, ... of set 0. They are pushed, so no
/// descriptor has to outlive a launch.
class Bindings {
public:
  Bindings(const Adapter &adapter, VkDevice device, const SarekCode &code,
           uint32_t pushedBytes);

  /// Returns null if the shader takes no array.
  VkDescriptorSetLayout getLayout() const { return layout.get(); }

  /// Throws if an array is too large to bind.
  void check(std::span<const uint64_t> slots) const;
  void record(VkCommandBuffer commands, VkPipelineLayout pipeline,
              const Memory &memory, std::span<const uint64_t> slots) const;

private:
  const Adapter &adapter;
  std::string entry;
  std::vector<SarekForeignParameter> arrays, values;
  uint32_t pushedBytes;
  Owned<VkDescriptorSetLayout> layout;
  PFN_vkCmdPushDescriptorSetKHR push = nullptr;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_BINDINGS_H
