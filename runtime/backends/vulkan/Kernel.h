// A loaded kernel. Its slots are its push constants; if there are too many, the
// one push constant is their address.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_KERNEL_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_KERNEL_H

#include "backends/vulkan/Shader.h"

namespace sarek::runtime::vulkan {

struct Kernel {
  std::unique_ptr<Shader> shader;
  /// The address of the slots, or zero if they are pushed.
  uint64_t slots = 0;
};

/// Records dispatches of one of the kernel's pipelines.
void recordParts(VkCommandBuffer commands, const Memory &memory,
                 const Kernel &kernel, VkPipeline pipeline,
                 std::span<const SarekDispatch> parts);

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_KERNEL_H
