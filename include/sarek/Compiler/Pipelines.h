// The passes that all targets share, in the order in which they run.

#ifndef SAREK_COMPILER_PIPELINES_H
#define SAREK_COMPILER_PIPELINES_H

#include "sarek/Target/Target.h"

namespace sarek {

/// Takes kernels as they are written to core form.
void addCorePasses(OpPassManager &passes, bool checked);

/// Fits kernels in core form to a device, and refuses those that it cannot run.
void addDeviceChecks(OpPassManager &passes, const DeviceOptions &device);

/// After the checks, the optimizations that come before any that reads a plan.
void addPlanningPasses(OpPassManager &passes, const DeviceOptions &device);

/// After those, optimizes and leaves only the part of core form that code
/// generators lower. No later pass changes a kernel's slots.
void addExpansionPasses(OpPassManager &passes, const DeviceOptions &device);

/// Registers the dialect's passes, and the `--sarek-lower-to-*` pipelines.
void registerPassesAndPipelines();

} // namespace sarek

#endif // SAREK_COMPILER_PIPELINES_H
