// What a Vulkan device can do, as its arch string tells.

#ifndef SAREK_LIB_TARGET_VULKAN_VULKANARCH_H
#define SAREK_LIB_TARGET_VULKAN_VULKANARCH_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace sarek {

/// On the top module: a kernel without a block may read its size from a
/// `WorkgroupSize` variable, which `openBlockSize` will make valid.
constexpr llvm::StringLiteral kOpenBlockAttribute = "vulkan.open_block";

enum class VulkanFeature : uint8_t {
  Float64,
  Int64,
  Int16,
  Int8,
  Float16,
  Storage8,
  Storage16,
  Int64Atomics,
  SharedInt64Atomics,
  FloatAtomicAdd,
  SubgroupVote,
  SubgroupBallot,
  SubgroupShuffle,
  SubgroupShuffleRelative,
  Denorm32,
  Denorm64,
  Rte32,
  Rte64,
  InfNan32,
  InfNan64,
  Matrix8F16,
  Matrix16F16,
  Matrix16BF16,
  FusedFma,
  Approx,
  SmallStack,
  Lavapipe,
  ShortLoops
};

/// The feature's name in an arch string.
llvm::StringRef getName(VulkanFeature feature);
/// What Vulkan calls it.
llvm::StringRef getVulkanName(VulkanFeature feature);

class VulkanArch {
public:
  /// An empty string gives a usual desktop GPU.
  static llvm::Expected<VulkanArch> parse(llvm::StringRef text);
  std::string str() const;

  bool has(VulkanFeature feature) const { return features & getBit(feature); }
  void remove(VulkanFeature feature) { features &= ~getBit(feature); }
  /// Whether a subgroup holds whole warps, and has the operations for them.
  bool hasWarps() const;

  int32_t subgroupSize = 1;

private:
  static uint32_t getBit(VulkanFeature feature) {
    return 1U << static_cast<unsigned>(feature);
  }

  uint32_t features = 0;
};

} // namespace sarek

#endif // SAREK_LIB_TARGET_VULKAN_VULKANARCH_H
