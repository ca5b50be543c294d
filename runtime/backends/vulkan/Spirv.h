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
  /// The size is zero on an axis that a specialization constant sets.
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
