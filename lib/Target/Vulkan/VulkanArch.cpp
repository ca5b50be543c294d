// Reads and writes the arch strings of Vulkan devices.

#include "VulkanArch.h"
#include "sarek/Dialect/Ops.h"
#include "llvm/ADT/StringExtras.h"

namespace sarek {
namespace {
struct FeatureNames {
  StringLiteral own, vulkan;
};
} // namespace

/// In the order of `VulkanFeature`.
static constexpr FeatureNames kFeatures[] = {
    {"float64", "shaderFloat64"},
    {"int64", "shaderInt64"},
    {"int16", "shaderInt16"},
    {"int8", "shaderInt8"},
    {"float16", "shaderFloat16"},
    {"storage8", "storageBuffer8BitAccess"},
    {"storage16", "storageBuffer16BitAccess"},
    {"int64_atomics", "shaderBufferInt64Atomics"},
    {"shared_int64_atomics", "shaderSharedInt64Atomics"},
    {"float_atomic_add", "shaderBufferFloat32AtomicAdd"},
    {"subgroup_vote", "VK_SUBGROUP_FEATURE_VOTE_BIT"},
    {"subgroup_ballot", "VK_SUBGROUP_FEATURE_BALLOT_BIT"},
    {"subgroup_shuffle", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},
    {"subgroup_shuffle_relative", "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"},
    {"denorm32", "shaderDenormPreserveFloat32"},
    {"denorm64", "shaderDenormPreserveFloat64"},
    {"rte32", "shaderRoundingModeRTEFloat32"},
    {"rte64", "shaderRoundingModeRTEFloat64"},
    {"inf_nan32", "shaderSignedZeroInfNanPreserveFloat32"},
    {"inf_nan64", "shaderSignedZeroInfNanPreserveFloat64"},
    {"matrix8_f16", "cooperativeMatrix"},
    {"matrix16_f16", "cooperativeMatrix"},
    {"matrix16_bf16", "shaderBFloat16CooperativeMatrix"},
    {"fused_fma", ""},
    {"approx", ""},
    {"small_stack", ""},
    {"lavapipe", ""},
    {"short_loops", ""}};
static_assert(std::size(kFeatures) ==
              static_cast<size_t>(VulkanFeature::ShortLoops) + 1);

static constexpr StringLiteral kVersion = "vulkan1.2";
static constexpr StringLiteral kDesktop =
    "vulkan1.2+float64+int64+int16+int8+storage8+storage16+int64_atomics"
    "+shared_int64_atomics+subgroup_vote+subgroup_ballot+subgroup_shuffle"
    "+rte32+rte64+inf_nan32+inf_nan64+fused_fma+subgroup=32";
static constexpr int32_t kMaxSubgroupSize = 128;

StringRef getName(VulkanFeature feature) {
  return kFeatures[static_cast<size_t>(feature)].own;
}

StringRef getVulkanName(VulkanFeature feature) {
  return kFeatures[static_cast<size_t>(feature)].vulkan;
}

llvm::Expected<VulkanArch> VulkanArch::parse(StringRef text) {
  SmallVector<StringRef> parts;
  (text.empty() ? StringRef(kDesktop) : text).split(parts, '+');
  if (parts.front() != kVersion)
    return llvm::createStringError(
        "'" + text + "' is not a Vulkan architecture; write '" + kVersion +
        "', then features such as '+int64'");
  auto names =
      llvm::map_range(kFeatures, [](FeatureNames each) { return each.own; });
  VulkanArch arch;
  for (StringRef part : llvm::drop_begin(parts)) {
    if (part.consume_front("subgroup=")) {
      if (part.getAsInteger(10, arch.subgroupSize) ||
          !llvm::isPowerOf2_32(arch.subgroupSize) || arch.subgroupSize < 1 ||
          arch.subgroupSize > kMaxSubgroupSize)
        return llvm::createStringError("the subgroup size is '" + part +
                                       "', but must be a power of two up to " +
                                       Twine(kMaxSubgroupSize));
      continue;
    }
    auto found = llvm::find(names, part);
    if (found == names.end())
      return llvm::createStringError("unknown Vulkan feature '" + part +
                                     "'; there are " + llvm::join(names, ", ") +
                                     " and subgroup=N");
    arch.features |= getBit(static_cast<VulkanFeature>(found - names.begin()));
  }
  return arch;
}

bool VulkanArch::hasWarps() const {
  // Lavapipe takes a subgroup's barrier for the block's.
  return subgroupSize >= kWarpSize && !has(VulkanFeature::Lavapipe) &&
         has(VulkanFeature::SubgroupVote) &&
         has(VulkanFeature::SubgroupBallot) &&
         has(VulkanFeature::SubgroupShuffle);
}

std::string VulkanArch::str() const {
  std::string text(kVersion);
  for (auto [i, names] : llvm::enumerate(kFeatures))
    if (has(static_cast<VulkanFeature>(i)))
      text += ("+" + names.own).str();
  return text + "+subgroup=" + std::to_string(subgroupSize);
}

} // namespace sarek
