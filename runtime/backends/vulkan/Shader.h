// A loaded kernel: its SPIR-V, and its pipeline for each block size.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_SHADER_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_SHADER_H

#include "backends/vulkan/Adapter.h"
#include "backends/vulkan/Bindings.h"
#include "backends/vulkan/Spirv.h"
#include "external/Language.h"

#include <map>
#include <mutex>

namespace sarek::runtime::vulkan {

/// Every device has room for 128 bytes of push constants.
constexpr size_t kMostPushedSlots = 16;
/// A kernel's slot buffer has room for the slots of this many launches.
constexpr size_t kLargestBatch = 32;

/// Copies slots to the device. It is a command, so it follows earlier launches.
void recordUpdate(VkCommandBuffer commands, AllocationOffset place,
                  std::span<const uint64_t> slots);

/// Its functions are thread-safe.
class Shader {
public:
  /// `module` takes the place of the code's own words. Throws if the code does
  /// not suit the device.
  Shader(const Adapter &adapter, VkDevice device, const SarekCode &code,
         Spirv module);

  /// Compiles it, the first time.
  VkPipeline getPipeline(const int32_t (&size)[3]);
  /// Records dispatches of one of its pipelines.
  void record(VkCommandBuffer commands, const Memory &memory,
              VkPipeline pipeline, std::span<const SarekDispatch> parts) const;
  /// Records a dispatch of Sarek's own code. If its slots are too many to push,
  /// they must lie at `address` already.
  void record(VkCommandBuffer commands, VkPipeline pipeline,
              const SarekDispatch &dispatch, uint64_t address) const;
  /// Returns null unless the kernel is an external one.
  const Bindings *getBindings() const { return bindings.get(); }

  /// The slots are push constants, unless there are too many. They then lie at
  /// this address, which is the only push constant.
  uint64_t slotBuffer = 0;

private:
  void checkBlock(const BlockSize &block) const;
  std::string getCacheKey(const BlockSize &block) const;
  Owned<VkPipeline> compile(const BlockSize &block,
                            VkPipelineCache cache) const;
  Owned<VkPipeline> compileWithCache(const BlockSize &block) const;

  const Loader &vk = getLoader();
  const Adapter &adapter;
  VkDevice device;
  std::string entry;
  Spirv spirv;
  std::unique_ptr<Bindings> bindings;
  Owned<VkPipelineLayout> layout;
  std::mutex mutex;
  std::map<BlockSize, Owned<VkPipeline>> pipelines;
};

extern const std::array<external::Language, 2> kLanguages;

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_SHADER_H
