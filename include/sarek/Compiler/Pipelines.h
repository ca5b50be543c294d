// The passes that all targets share, in the order in which they run.

#ifndef SAREK_COMPILER_PIPELINES_H
#define SAREK_COMPILER_PIPELINES_H

#include "sarek/Target/Target.h"

namespace sarek {

/// Takes kernels as they are written to core form.
void addCorePasses(OpPassManager &passes, bool checked);

/// Fits kernels in core form to a device, and refuses those that it cannot run.
void addDeviceChecks(OpPassManager &passes, const DeviceOptions &device);

/// These follow the checks. They are the optimizations that need no plan.
void addPlanningPasses(OpPassManager &passes, const DeviceOptions &device);

/// These come last. They follow the plan, and leave only the part of core form
/// that code generators lower. No later pass changes a kernel's slots.
void addExpansionPasses(OpPassManager &passes, const DeviceOptions &device);

/// Registers the dialect's passes, and the `--sarek-lower-to-*` pipelines.
void registerPassesAndPipelines();

} // namespace sarek

#endif // SAREK_COMPILER_PIPELINES_H
