// Rewrites the ops that Vulkan lacks, or defines more loosely than Sarek does,
// into other ops of core form.

#ifndef SAREK_LIB_TARGET_VULKAN_LEGALIZE_H
#define SAREK_LIB_TARGET_VULKAN_LEGALIZE_H

#include "VulkanArch.h"
#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// Leaves only ops that are one SPIR-V instruction, or nearly so.
LogicalResult legalizeForVulkan(Operation *function, const VulkanArch &arch);

/// Fails, with an error, if there is no way around one.
LogicalResult avoidDriverBugs(Operation *function, const VulkanArch &arch);

// Each of these builds the result of `op`, or returns null if `op` may stay.

Value expandApproximation(Emitter &b, Operation *op);
/// Builds no op that it would expand.
Value expandFloat(Emitter &b, Operation *op, const VulkanArch &arch);
Value expandFma(Emitter &b, Operation *op, const VulkanArch &arch);
Value expandWideDivision(Emitter &b, Operation *op);

/// A driver would fold them, more exactly than its instruction computes.
void hideConstantsFromApproximations(Operation *function);

/// The same number, but the driver cannot tell where it comes from.
Value hide(Emitter &b, Value number);

} // namespace sarek

#endif // SAREK_LIB_TARGET_VULKAN_LEGALIZE_H
