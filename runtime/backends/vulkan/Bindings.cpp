// Lays out a foreign shader's descriptors, and records them for a dispatch.

#include "backends/vulkan/Bindings.h"
#include "core/Error.h"

#include <algorithm>
#include <cstring>

namespace sarek::runtime::vulkan {

/// What every device with push descriptors takes.
static constexpr size_t kMostArrays = 32;

static VkDescriptorType getType(const SarekForeignParameter &array) {
  return array.kind == SAREK_FOREIGN_UNIFORM
             ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
             : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

Bindings::Bindings(const Adapter &adapter, VkDevice device,
                   const SarekCode &code, uint32_t pushedBytes)
    : adapter(adapter), entry(code.entry), pushedBytes(pushedBytes) {
  for (const SarekForeignParameter &each :
       std::span(code.foreign->parameters, code.foreign->count)) {
    (each.kind == SAREK_FOREIGN_VALUE ? values : arrays).push_back(each);
    if (uint64_t{each.offset} + each.bytes > pushedBytes)
      fail(SAREK_ERROR_LIMIT, "kernel '", entry, "' has more than ",
           pushedBytes,
           " bytes of push constants; put the rest in a uniform buffer");
  }
  if (arrays.empty())
    return;
  auto limit = [&](size_t count, std::string_view what, size_t most) {
    if (count > most)
      fail(SAREK_ERROR_LIMIT, "kernel '", entry, "' has ", count, ' ', what,
           ", and may have ", most);
  };
  const VkPhysicalDeviceLimits &limits = adapter.core.limits;
  size_t uniforms = std::ranges::count(arrays, SAREK_FOREIGN_UNIFORM,
                                       &SarekForeignParameter::kind);
  limit(arrays.size(), "bindings", kMostArrays);
  limit(uniforms, "uniform buffers",
        limits.maxPerStageDescriptorUniformBuffers);
  limit(arrays.size() - uniforms, "storage buffers",
        limits.maxPerStageDescriptorStorageBuffers);
  const Loader &vk = getLoader();
  push = reinterpret_cast<PFN_vkCmdPushDescriptorSetKHR>(
      vk.vkGetDeviceProcAddr(device, "vkCmdPushDescriptorSetKHR"));
  if (!push)
    fail(SAREK_ERROR_UNSUPPORTED, "kernel '", entry, "' has bindings, and ",
         adapter.core.deviceName,
         " lacks " VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (const SarekForeignParameter &array : arrays)
    bindings.push_back({static_cast<uint32_t>(bindings.size()), getType(array),
                        1, VK_SHADER_STAGE_COMPUTE_BIT});
  layout = create(
      device, vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
       .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR,
       .bindingCount = static_cast<uint32_t>(bindings.size()),
       .pBindings = bindings.data()},
      "lay out a shader's bindings");
}

void Bindings::check(std::span<const uint64_t> slots) const {
  for (size_t i = 0; i < arrays.size(); ++i) {
    uint32_t most = arrays[i].kind == SAREK_FOREIGN_UNIFORM
                        ? adapter.core.limits.maxUniformBufferRange
                        : adapter.core.limits.maxStorageBufferRange;
    if (uint64_t bytes = slots[arrays[i].slot + 1]; bytes > most)
      failMismatch(SAREK_ERROR_LIMIT, entry,
                   {abi::concat("an array of at most ", most, " bytes"),
                    abi::concat(bytes), static_cast<int32_t>(i)});
  }
}

void Bindings::record(VkCommandBuffer commands, VkPipelineLayout pipeline,
                      const Memory &memory,
                      std::span<const uint64_t> slots) const {
  std::vector<std::byte> constants(pushedBytes);
  for (const SarekForeignParameter &value : values)
    std::memcpy(&constants[value.offset], &slots[value.slot], value.bytes);
  getLoader().vkCmdPushConstants(commands, pipeline,
                                 VK_SHADER_STAGE_COMPUTE_BIT, 0, pushedBytes,
                                 constants.data());

  std::array<VkDescriptorBufferInfo, kMostArrays> buffers{};
  std::array<VkWriteDescriptorSet, kMostArrays> writes{};
  for (uint32_t i = 0; i < arrays.size(); ++i) {
    AllocationOffset place = memory.locate(slots[arrays[i].slot]);
    buffers[i] = {place.allocation.buffer.get(), place.offset,
                  slots[arrays[i].slot + 1]};
    writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                 .dstBinding = i,
                 .descriptorCount = 1,
                 .descriptorType = getType(arrays[i]),
                 .pBufferInfo = &buffers[i]};
  }
  if (push)
    push(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, 0, arrays.size(),
         writes.data());
}

} // namespace sarek::runtime::vulkan
