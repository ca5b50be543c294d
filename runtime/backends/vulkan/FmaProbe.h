// Finds out whether a driver rounds the product of an `Fma`, which Vulkan
// leaves open.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_FMAPROBE_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_FMAPROBE_H

#include "backends/vulkan/Adapter.h"

namespace sarek::runtime::vulkan {

/// Whether it rounds only once, for every float type that the device has. Opens
/// the device and runs a shader, unless the answer is in the cache.
bool probeFusedFma(const Adapter &adapter);

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_FMAPROBE_H
