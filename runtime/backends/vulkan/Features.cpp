// Names a device's optional features, and enables those that it has.

#include "backends/vulkan/Adapter.h"
#include "core/Error.h"

#include <algorithm>

namespace sarek::runtime::vulkan {

static bool has(VkBool32 flag) { return flag != VK_FALSE; }

bool Adapter::hasSubgroup(VkSubgroupFeatureFlags operation) const {
  return (core11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
         (core11.subgroupSupportedOperations & operation);
}

/// Enabled without its device scope, it would forbid Sarek's own atomics.
bool Adapter::hasMemoryModel() const {
  return features12.vulkanMemoryModel &&
         features12.vulkanMemoryModelDeviceScope;
}

bool Adapter::hasMatrices(uint32_t side, uint32_t factor) const {
  bool hasType = factor == kBFloatComponent
                     ? bfloatFeatures.type && bfloatFeatures.matrices
                     : has(features12.shaderFloat16);
  return hasType && matrixFeatures.matrices && hasMemoryModel() &&
         std::ranges::any_of(matrixShapes, [&](const MatrixShape &shape) {
           return shape.matches(side, factor);
         });
}

std::vector<Feature> Adapter::getArchFeatures() const {
  // A module sets a float control for one width, whatever the others have.
  auto isFree32 = [](VkShaderFloatControlsIndependence independence) {
    return independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  };
  auto isFree64 = [](VkShaderFloatControlsIndependence independence) {
    return independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  };
  bool isNvidia = core12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  return {
      {"float64", has(features.features.shaderFloat64), spv::CapabilityFloat64},
      {"int64", has(features.features.shaderInt64), spv::CapabilityInt64},
      {"int16", has(features.features.shaderInt16), spv::CapabilityInt16},
      {"int8", has(features12.shaderInt8), spv::CapabilityInt8},
      {"float16", has(features12.shaderFloat16), spv::CapabilityFloat16},
      {"storage8", has(features12.storageBuffer8BitAccess),
       spv::CapabilityStorageBuffer8BitAccess},
      {"storage16", has(features11.storageBuffer16BitAccess),
       spv::CapabilityStorageBuffer16BitAccess},
      {"int64_atomics", has(features12.shaderBufferInt64Atomics),
       spv::CapabilityInt64Atomics},
      {"shared_int64_atomics", has(features12.shaderSharedInt64Atomics)},
      {"float_atomic_add", has(floatAtomics.shaderBufferFloat32AtomicAdd),
       spv::CapabilityAtomicFloat32AddEXT},
      {"subgroup_vote", hasSubgroup(VK_SUBGROUP_FEATURE_VOTE_BIT),
       spv::CapabilityGroupNonUniformVote},
      {"subgroup_ballot", hasSubgroup(VK_SUBGROUP_FEATURE_BALLOT_BIT),
       spv::CapabilityGroupNonUniformBallot},
      {"subgroup_shuffle", hasSubgroup(VK_SUBGROUP_FEATURE_SHUFFLE_BIT),
       spv::CapabilityGroupNonUniformShuffle},
      {"subgroup_shuffle_relative",
       hasSubgroup(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT),
       spv::CapabilityGroupNonUniformShuffleRelative},
      {"denorm32", core12.shaderDenormPreserveFloat32 &&
                       isFree32(core12.denormBehaviorIndependence)},
      {"denorm64", core12.shaderDenormPreserveFloat64 &&
                       isFree64(core12.denormBehaviorIndependence)},
      {"rte32", core12.shaderRoundingModeRTEFloat32 &&
                    isFree32(core12.roundingModeIndependence)},
      {"rte64", core12.shaderRoundingModeRTEFloat64 &&
                    isFree64(core12.roundingModeIndependence)},
      {"inf_nan32", has(core12.shaderSignedZeroInfNanPreserveFloat32)},
      {"inf_nan64", has(core12.shaderSignedZeroInfNanPreserveFloat64)},
      {"matrix8_f16", hasMatrices(8, kHalfComponent)},
      {"matrix16_f16", hasMatrices(16, kHalfComponent)},
      {"matrix16_bf16", hasMatrices(16, kBFloatComponent),
       kBFloatMatrixCapability},
      {"fused_fma", fusesFma.value_or(false)},
      {"approx", isNvidia},
      {"small_stack", isNvidia},
      {"lavapipe", core12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE},
      {"short_loops", cutsLoopsShort()}};
}

std::vector<Feature> Adapter::getAllFeatures() const {
  std::vector<Feature> all = getArchFeatures();
  all.insert(
      all.end(),
      {{"VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
        hasSubgroup(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
        spv::CapabilityGroupNonUniformArithmetic},
       {"VK_SUBGROUP_FEATURE_CLUSTERED_BIT",
        hasSubgroup(VK_SUBGROUP_FEATURE_CLUSTERED_BIT),
        spv::CapabilityGroupNonUniformClustered},
       {"VK_SUBGROUP_FEATURE_QUAD_BIT",
        hasSubgroup(VK_SUBGROUP_FEATURE_QUAD_BIT),
        spv::CapabilityGroupNonUniformQuad},
       {"uniformAndStorageBuffer16BitAccess",
        has(features11.uniformAndStorageBuffer16BitAccess),
        spv::CapabilityStorageUniform16},
       {"storagePushConstant16", has(features11.storagePushConstant16),
        spv::CapabilityStoragePushConstant16},
       {"uniformAndStorageBuffer8BitAccess",
        has(features12.uniformAndStorageBuffer8BitAccess),
        spv::CapabilityUniformAndStorageBuffer8BitAccess},
       {"storagePushConstant8", has(features12.storagePushConstant8),
        spv::CapabilityStoragePushConstant8},
       {"variablePointersStorageBuffer",
        has(features11.variablePointersStorageBuffer),
        spv::CapabilityVariablePointersStorageBuffer},
       {"variablePointers", has(features11.variablePointers),
        spv::CapabilityVariablePointers},
       {"cooperativeMatrix", has(matrixFeatures.matrices), kMatrixCapability},
       {"shaderBFloat16Type", has(bfloatFeatures.type), kBFloatCapability},
       {"vulkanMemoryModel", hasMemoryModel(),
        spv::CapabilityVulkanMemoryModel},
       {"vulkanMemoryModelDeviceScope", hasMemoryModel(),
        spv::CapabilityVulkanMemoryModelDeviceScope},
       {"shaderBufferFloat64AtomicAdd",
        floatAtomics.shaderBufferFloat32AtomicAdd &&
            floatAtomics.shaderBufferFloat64AtomicAdd,
        spv::CapabilityAtomicFloat64AddEXT}});
  return all;
}

OwnedDevice Adapter::createDevice() const {
  VkPhysicalDeviceFeatures wanted{.shaderFloat64 =
                                      features.features.shaderFloat64,
                                  .shaderInt64 = features.features.shaderInt64,
                                  .shaderInt16 = features.features.shaderInt16};
  VkPhysicalDeviceVulkan11Features wanted11{
      .sType = features11.sType,
      .storageBuffer16BitAccess = features11.storageBuffer16BitAccess,
      .uniformAndStorageBuffer16BitAccess =
          features11.uniformAndStorageBuffer16BitAccess,
      .storagePushConstant16 = features11.storagePushConstant16,
      .variablePointersStorageBuffer = features11.variablePointersStorageBuffer,
      .variablePointers = features11.variablePointers};
  VkPhysicalDeviceVulkan12Features wanted12{
      .sType = features12.sType,
      .storageBuffer8BitAccess = features12.storageBuffer8BitAccess,
      .uniformAndStorageBuffer8BitAccess =
          features12.uniformAndStorageBuffer8BitAccess,
      .storagePushConstant8 = features12.storagePushConstant8,
      .shaderBufferInt64Atomics = features12.shaderBufferInt64Atomics,
      .shaderSharedInt64Atomics = features12.shaderSharedInt64Atomics,
      .shaderFloat16 = features12.shaderFloat16,
      .shaderInt8 = features12.shaderInt8,
      .scalarBlockLayout = features12.scalarBlockLayout,
      .uniformBufferStandardLayout = features12.uniformBufferStandardLayout,
      .shaderSubgroupExtendedTypes = features12.shaderSubgroupExtendedTypes,
      .timelineSemaphore = VK_TRUE,
      .bufferDeviceAddress = VK_TRUE,
      .vulkanMemoryModel = hasMemoryModel(),
      .vulkanMemoryModelDeviceScope = hasMemoryModel()};
  auto wantedAtomics = floatAtomics;
  auto wantedSizeControl = sizeControlFeatures;
  MatrixFeatures wantedMatrices{.matrices = matrixFeatures.matrices};
  BFloatFeatures wantedBFloats{.type = bfloatFeatures.type,
                               .matrices = bfloatFeatures.matrices &
                                           matrixFeatures.matrices};

  float priority = 1;
  VkDeviceQueueCreateInfo queue{.sType =
                                    VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                .queueFamilyIndex = queueFamily,
                                .queueCount = 1,
                                .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queue,
                          .pEnabledFeatures = &wanted};
  chain(info, wanted11);
  chain(info, wanted12);
  std::vector<const char *> names;
  if (floatAtomics.shaderBufferFloat32AtomicAdd) {
    names.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
    chain(info, wantedAtomics);
  }
  if (hasExtension(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
    names.push_back(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
    chain(info, wantedSizeControl);
  }
  if (wantedMatrices.matrices) {
    names.push_back(kMatrixExtension);
    chain(info, wantedMatrices);
  }
  if (wantedBFloats.type) {
    names.push_back(kBFloatExtension);
    chain(info, wantedBFloats);
  }
  if (hasExtension(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME))
    names.push_back(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
  info.enabledExtensionCount = names.size();
  info.ppEnabledExtensionNames = names.data();

  VkDevice device = nullptr;
  check(getLoader().vkCreateDevice(handle, &info, nullptr, &device),
        abi::concat("open ", core.deviceName));
  return OwnedDevice(device);
}

} // namespace sarek::runtime::vulkan
