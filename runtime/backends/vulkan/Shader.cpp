// Builds a kernel's compute pipelines, which the cache keeps, and records its
// dispatches.

#include "backends/vulkan/Shader.h"
#include "core/Error.h"
#include "core/FileCache.h"

#include <algorithm>
#include <span>

namespace sarek::runtime::vulkan {

Shader::Shader(const Adapter &adapter, VkDevice device, const SarekCode &code,
               Spirv module)
    : adapter(adapter), device(device), entry(code.entry),
      spirv(std::move(module)) {
  // A signature tells the shared memory of Sarek's own code.
  if (uint32_t most = adapter.core.limits.maxComputeSharedMemorySize;
      code.foreign && spirv.sharedBytes > most)
    fail(SAREK_ERROR_LIMIT, "kernel '", entry, "' needs ", spirv.sharedBytes,
         " bytes of shared memory, but ", adapter.core.deviceName, " has ",
         most);
  VkPushConstantRange slots{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                            .size = kMostPushedSlots * sizeof(uint64_t)};
  if (code.foreign)
    bindings = std::make_unique<Bindings>(adapter, device, code, slots.size);
  VkDescriptorSetLayout set = bindings ? bindings->getLayout() : nullptr;
  layout = create(device, vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout,
                  {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                   .setLayoutCount = set ? 1U : 0U,
                   .pSetLayouts = &set,
                   .pushConstantRangeCount = 1,
                   .pPushConstantRanges = &slots},
                  "create a pipeline layout");
  if (code.block[0] != 0)
    getPipeline(code.block);
}

void Shader::checkBlock(const BlockSize &block) const {
  for (size_t axis = 0; axis < block.size(); ++axis) {
    if (spirv.block[axis] != 0 && spirv.block[axis] != block[axis])
      fail(SAREK_ERROR_ARGUMENT, "the code of '", entry, "' has ",
           abi::counted(spirv.block[axis], "thread"), " on axis ", "xyz"[axis],
           " of a block, not ", block[axis]);
  }
  // A signature's fixed block arrives before any launch has been checked.
  SarekDeviceInfo info = adapter.describe();
  if (!std::ranges::equal(block, info.max_block_dims,
                          std::less_equal<int64_t>()) ||
      int64_t{block[0]} * block[1] * block[2] > info.max_threads_per_block)
    fail(SAREK_ERROR_LIMIT, "kernel '", entry, "': block (", abi::join(block),
         ") is too large; ", info.name, " allows ", info.max_threads_per_block,
         " threads in a block, and (", abi::join(info.max_block_dims),
         ") on its axes");
}

VkPipeline Shader::getPipeline(const int32_t (&size)[3]) {
  BlockSize block;
  std::ranges::copy(size, block.begin());
  std::scoped_lock lock(mutex);
  auto found = pipelines.find(block);
  if (found == pipelines.end()) {
    checkBlock(block);
    found = pipelines.emplace(block, compileWithCache(block)).first;
  }
  return found->second.get();
}

std::string Shader::getCacheKey(const BlockSize &block) const {
  std::string_view code(reinterpret_cast<const char *>(spirv.words.data()),
                        std::span(spirv.words).size_bytes());
  return abi::concat(adapter.getIdentity(), ' ', adapter.subgroupSize, ' ',
                     entry, ' ', abi::join(block), '\n', code);
}

Owned<VkPipeline> Shader::compileWithCache(const BlockSize &block) const {
  // Code that guards its loops holds an address, so no later process has it.
  if (adapter.cutsLoopsShort() && spirv.hasLoop)
    return compile(block, nullptr);
  std::string key = getCacheKey(block);
  std::string data = readCache(key).value_or("");
  auto cache =
      create(device, vk.vkCreatePipelineCache, vk.vkDestroyPipelineCache,
             {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
              .initialDataSize = data.size(),
              .pInitialData = data.empty() ? nullptr : data.data()},
             "create a pipeline cache");
  Owned<VkPipeline> pipeline = compile(block, cache.get());
  size_t size = 0;
  if (!data.empty() || vk.vkGetPipelineCacheData(device, cache.get(), &size,
                                                 nullptr) != VK_SUCCESS)
    return pipeline;
  data.resize(size);
  if (vk.vkGetPipelineCacheData(device, cache.get(), &size, data.data()) ==
      VK_SUCCESS)
    writeCache(key, {data.data(), size});
  return pipeline;
}

Owned<VkPipeline> Shader::compile(const BlockSize &block,
                                  VkPipelineCache cache) const {
  std::string action = abi::concat("compile '", entry, "'");
  auto module =
      create(device, vk.vkCreateShaderModule, vk.vkDestroyShaderModule,
             {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
              .codeSize = std::span(spirv.words).size_bytes(),
              .pCode = spirv.words.data()},
             action);
  std::array<VkSpecializationMapEntry, 3> axes{};
  for (uint32_t axis = 0; axis < axes.size(); ++axis)
    axes[axis] = {axis, axis * uint32_t{sizeof(uint32_t)}, sizeof(uint32_t)};
  VkSpecializationInfo constants{.mapEntryCount = axes.size(),
                                 .pMapEntries = axes.data(),
                                 .dataSize = sizeof(block),
                                 .pData = block.data()};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT subgroup{
      .sType =
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
      .requiredSubgroupSize = adapter.subgroupSize};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = entry.c_str(),
                .pSpecializationInfo = &constants},
      .layout = layout.get(),
      .basePipelineIndex = -1};
  // The driver knows best which size suits any other code.
  if (spirv.usesSubgroups && adapter.mustRequireSubgroupSize())
    info.stage.pNext = &subgroup;
  if (spirv.usesSubgroups && adapter.canRequireFullSubgroups() &&
      block[0] % subgroup.requiredSubgroupSize == 0)
    info.stage.flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  VkPipeline pipeline = nullptr;
  check(
      vk.vkCreateComputePipelines(device, cache, 1, &info, nullptr, &pipeline),
      action);
  return {pipeline, {device, vk.vkDestroyPipeline}};
}

void recordUpdate(VkCommandBuffer commands, AllocationOffset place,
                  std::span<const uint64_t> slots) {
  std::span bytes = std::as_bytes(slots);
  constexpr size_t kMostBytes = 65536;
  for (size_t done = 0; done < bytes.size(); done += kMostBytes)
    getLoader().vkCmdUpdateBuffer(
        commands, place.allocation.buffer.get(), place.offset + done,
        std::min(kMostBytes, bytes.size() - done), &bytes[done]);
  recordBarrier(commands, Reader::Device);
}

void Shader::record(VkCommandBuffer commands, VkPipeline pipeline,
                    const SarekDispatch &dispatch, uint64_t address) const {
  std::array<uint64_t, kMostPushedSlots> pushed{address};
  if (slotBuffer == 0)
    std::copy_n(dispatch.slots, dispatch.slot_count, pushed.begin());
  vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vk.vkCmdPushConstants(commands, layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                        sizeof(pushed), pushed.data());
  vk.vkCmdDispatch(commands, dispatch.grid[0], dispatch.grid[1],
                   dispatch.grid[2]);
}

void Shader::record(VkCommandBuffer commands, const Memory &memory,
                    VkPipeline pipeline,
                    std::span<const SarekDispatch> parts) const {
  for (const SarekDispatch &part : parts) {
    std::span slots(part.slots, part.slot_count);
    if (bindings) {
      vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      bindings->record(commands, layout.get(), memory, slots);
      vk.vkCmdDispatch(commands, part.grid[0], part.grid[1], part.grid[2]);
      continue;
    }
    if (slotBuffer != 0) {
      // Parts may overlap, unless each overwrites the slots of the one before.
      if (&part != parts.data())
        recordBarrier(commands, Reader::Device);
      recordUpdate(commands, memory.locate(slotBuffer), slots);
    }
    record(commands, pipeline, part, slotBuffer);
  }
}

} // namespace sarek::runtime::vulkan
