// VK_KHR_cooperative_matrix and VK_KHR_shader_bfloat16. They are declared here
// since they are newer than the headers of some distributions.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_MATRICES_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_MATRICES_H

#include "backends/vulkan/Loader.h"

#include <array>

namespace sarek::runtime::vulkan {

constexpr const char *kMatrixExtension = "VK_KHR_cooperative_matrix";
constexpr const char *kBFloatExtension = "VK_KHR_shader_bfloat16";

/// SPIR-V's capabilities.
constexpr uint32_t kMatrixCapability = 6022, kBFloatCapability = 5116,
                   kBFloatMatrixCapability = 5118;

/// Values of VkComponentTypeKHR.
constexpr uint32_t kHalfComponent = 0, kFloatComponent = 1,
                   kBFloatComponent = 1000141000;

/// VkPhysicalDeviceCooperativeMatrixFeaturesKHR.
struct MatrixFeatures {
  uint32_t sType = 1000506000;
  void *pNext = nullptr;
  VkBool32 matrices = VK_FALSE, robustAccess = VK_FALSE;
};

/// VkPhysicalDeviceShaderBfloat16FeaturesKHR.
struct BFloatFeatures {
  uint32_t sType = 1000141000;
  void *pNext = nullptr;
  VkBool32 type = VK_FALSE, dotProduct = VK_FALSE, matrices = VK_FALSE;
};

/// VkCooperativeMatrixPropertiesKHR.
struct MatrixShape {
  /// Whether a subgroup multiplies squares of `side` and `factor` into f32.
  bool matches(uint32_t side, uint32_t factor) const {
    constexpr uint32_t kSubgroupScope = 3;
    return sizes == std::array{side, side, side} &&
           types ==
               std::array{factor, factor, kFloatComponent, kFloatComponent} &&
           !saturates && scope == kSubgroupScope;
  }

  uint32_t sType = 1000506001;
  void *pNext = nullptr;
  std::array<uint32_t, 3> sizes{};
  std::array<uint32_t, 4> types{};
  VkBool32 saturates = VK_FALSE;
  uint32_t scope = 0;
};

/// vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR.
using ListMatrixShapes = VkResult (*)(VkPhysicalDevice, uint32_t *,
                                      MatrixShape *);

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_MATRICES_H
