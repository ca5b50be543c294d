// Passes that make a kernel in core form faster, and the choice of their plans.

#ifndef SAREK_OPTIMIZE_PASSES_H
#define SAREK_OPTIMIZE_PASSES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/Ops.h"
#include "sarek/Optimize/Plan.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Optimize/Passes.h.inc"

/// The kernel's `sarek.plan`, or the plain one. Reports a malformed one.
FailureOr<Plan> getPlan(KernelOp kernel);

/// Whether the kernel is compiled for launches that have recurred, so that a
/// longer compile pays.
bool isSpecialized(KernelOp kernel);

/// The most plans that either function below gives.
constexpr size_t kMaxPlans = 6;

/// The plans that are worth timing, the likeliest winner first. `kernel` has
/// been through every pass before coarsening.
SmallVector<Plan> rankGpuPlans(KernelOp kernel, int32_t multiprocessors,
                               int64_t sharedLimit);
SmallVector<Plan> rankCpuPlans(KernelOp kernel, int32_t lanes);

} // namespace sarek

#endif // SAREK_OPTIMIZE_PASSES_H
