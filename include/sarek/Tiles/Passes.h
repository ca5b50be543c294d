// The passes that all back ends share for tiles.

#ifndef SAREK_TILES_PASSES_H
#define SAREK_TILES_PASSES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/Ops.h"
#include "sarek/Optimize/Plan.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Tiles/Passes.h.inc"

/// The plans that are worth timing for a kernel with tiles, the likeliest
/// winner first. `hasStages` says whether the device follows `stages`.
SmallVector<Plan> rankTilePlans(KernelOp kernel, bool hasStages);

} // namespace sarek

#endif // SAREK_TILES_PASSES_H
