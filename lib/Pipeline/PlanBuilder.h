// Translates the host code of a pipeline into instructions.

#ifndef SAREK_LIB_PIPELINE_PLANBUILDER_H
#define SAREK_LIB_PIPELINE_PLANBUILDER_H

#include "sarek/Pipeline/Plans.h"

namespace sarek::engine {

/// Fills the plan and its items, apart from their kernels: the items follow the
/// launches, and `kernelOfItem` gives the place of each one's name in the plan.
LogicalResult buildPlan(PipelineOp pipeline, CompiledPlan &compiled,
                        SmallVectorImpl<size_t> &kernelOfItem);

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_PLANBUILDER_H
