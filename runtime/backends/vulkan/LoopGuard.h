// Notices when an old lavapipe has cut a shader's loops short.
//
// That driver gives each subgroup one budget of 65,535 trips for all its loops.
// Once the budget is spent, every loop ends after its first trip. So a short
// loop, run after all else, tells whether that has happened. It is added
// to the SPIR-V, so it also guards bundles and external shaders.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_LOOPGUARD_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_LOOPGUARD_H

#include "backends/vulkan/Memory.h"

namespace sarek::runtime::vulkan {

/// Not thread-safe.
class LoopGuard {
public:
  /// Adds the test to `spirv`.
  void protect(Spirv &spirv, std::string_view kernel, Memory &memory);

  /// Throws if a test has failed since the last call.
  void takeFault(Memory &memory, const Adapter &adapter);

private:
  /// The address at which shaders report. It is zero until one needs it.
  uint64_t record = 0;
  /// The record names a kernel by its place here, counted from one.
  std::vector<std::string> kernels;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_LOOPGUARD_H
