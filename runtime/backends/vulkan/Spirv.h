// Reads the little of a SPIR-V module that must agree with a device and a
// launch. Drivers check none of it.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_SPIRV_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_SPIRV_H

#include "sarek-runtime/Backend.h"

#include <array>
#include <span>
#include <vector>

namespace sarek::runtime::vulkan {

/// The numbers are those of the SPIR-V specification.
enum Capability : uint16_t {
  kFloat16 = 9,
  kFloat64 = 10,
  kInt64 = 11,
  kInt64Atomics = 12,
  kInt16 = 22,
  kInt8 = 39,
  kVote = 62,
  kBallot = 64,
  kShuffle = 65,
  kShuffleRelative = 66,
  kStorage16 = 4433,
  kStorage8 = 4448,
  kFloat32AtomicAdd = 6033
};

/// Something that a device may have, by its name in the device's `arch`.
struct Feature {
  const char *name;
  bool isPresent;
  /// The capability that needs it, if one does.
  uint32_t capability = 0;
};

using BlockSize = std::array<uint32_t, 3>;

struct Spirv {
  std::vector<uint32_t> words;
  /// Zero on an axis that a specialization constant sets.
  BlockSize block{};
};

/// Throws unless the code is a whole module with that compute entry point, and
/// needs neither descriptors nor an absent feature. This is no validator.
Spirv readSpirv(const SarekCode &code, std::span<const Feature> features);

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_SPIRV_H
