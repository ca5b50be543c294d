// The passes that lower kernels for Vulkan.

#ifndef SAREK_LIB_TARGET_VULKAN_PASSES_H
#define SAREK_LIB_TARGET_VULKAN_PASSES_H

#include "sarek/Conversion/Passes.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"

} // namespace sarek

#endif // SAREK_LIB_TARGET_VULKAN_PASSES_H
