// Reads the little of a SPIR-V module that must agree with a device and a
// launch. Drivers check none of it.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_SPIRV_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_SPIRV_H

#include "backends/vulkan/Instructions.h"
#include "sarek-runtime/Backend.h"

#include <array>
#include <span>
#include <vector>

namespace sarek::runtime::vulkan {

/// The numbers are those of the SPIR-V specification.
enum Capability : uint16_t {
  kMatrix = 0,
  kShader = 1,
  kFloat16 = 9,
  kFloat64 = 10,
  kInt64 = 11,
  kInt64Atomics = 12,
  kInt16 = 22,
  kInt8 = 39,
  kSubgroupIds = 61,
  kVote = 62,
  kArithmetic = 63,
  kBallot = 64,
  kShuffle = 65,
  kShuffleRelative = 66,
  kClustered = 67,
  kQuad = 68,
  kStorage16 = 4433,
  kUniform16 = 4434,
  kPushed16 = 4435,
  kDeviceGroup = 4437,
  kVariableBufferPointers = 4441,
  kVariablePointers = 4442,
  kStorage8 = 4448,
  kUniform8 = 4449,
  kPushed8 = 4450,
  kDenormPreserve = 4464,
  kDenormFlushToZero = 4465,
  kSignedZeroInfNanPreserve = 4466,
  kRoundingModeRte = 4467,
  kRoundingModeRtz = 4468,
  kNonUniform = 5301,
  kMemoryModel = 5345,
  kMemoryModelDeviceScope = 5346,
  kDeviceAddresses = 5347,
  kFloat32AtomicAdd = 6033,
  kFloat64AtomicAdd = 6034
};

/// Something that a device may have, by its name in the device's `arch` or else
/// in Vulkan.
struct Feature {
  const char *name;
  bool isPresent;
  /// The capability that needs it, if one does.
  uint32_t capability = 0;
};

using BlockSize = std::array<uint32_t, 3>;

struct Spirv {
  std::vector<uint32_t> words;
  /// The id of the entry point's function.
  uint32_t entry = 0;
  bool usesSubgroups = false, hasLoop = false;
  /// Zero on an axis that a specialization constant sets.
  BlockSize block{};
  /// The least that its shared variables take; zero if it has several kernels.
  uint64_t sharedBytes = 0;
};

/// Throws unless the code is a whole module with that compute entry point, and
/// needs neither descriptors nor a capability that `features` do not give. This
/// is no validator.
Spirv readSpirv(const SarekCode &code, std::span<const Feature> features);

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_SPIRV_H
