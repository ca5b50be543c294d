// What the Vulkan target shares with `--sarek-lower-to-spirv`.

#ifndef SAREK_LIB_COMPILER_VULKANTARGET_H
#define SAREK_LIB_COMPILER_VULKANTARGET_H

#include "../Target/Vulkan/VulkanArch.h"
#include "sarek/Compiler/Pipelines.h"

namespace sarek {

DeviceOptions getDeviceOptions(const VulkanArch &arch);

/// Takes kernels that have been through the expansion passes.
void addSpirVPasses(mlir::OpPassManager &passes, const std::string &arch);

} // namespace sarek

#endif // SAREK_LIB_COMPILER_VULKANTARGET_H
