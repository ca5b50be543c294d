// Turns pipelines into plans, which the runtime can run.

#ifndef SAREK_PIPELINE_PLANS_H
#define SAREK_PIPELINE_PLANS_H

#include "sarek-pipeline/Plan.h"
#include "sarek/Engine/Kernel.h"
#include "sarek/Fusion/Fusion.h"

namespace sarek::engine {

struct CompiledPlan {
  pipeline::Plan plan;
  /// A `Kernel` for each that the plan names.
  std::vector<void *> kernels;
  /// Those of them that fusion made.
  SmallVector<void *> fusedKernels;
  /// What each launch needs of a bundle.
  SmallVector<BundleItem> items;
  /// Lines that say what was fused.
  std::string remarks;
};

/// `kernels` gives those that are launched under a name; the others are the
/// module's own. Call it in the module's context. The pipeline stays as it is.
LogicalResult compilePlan(Module &module, PipelineOp pipeline,
                          CompiledPlan &compiled,
                          const llvm::StringMap<Kernel *> &kernels = {});

/// The same, after fusing `pipeline` in place.
LogicalResult compileFusedPlan(Module &module, PipelineOp pipeline,
                               CompiledPlan &compiled, const KnownArrays &known,
                               const llvm::StringMap<Kernel *> &kernels = {});

/// Puts a module's pipelines into a bundle, fused, and adds the kernels that
/// they launch to `items`. A translation that names a kernel may name a
/// pipeline.
Error bundlePipelines(Module *source, const SarekTranslation &translation,
                      SmallVectorImpl<BundleItem> &items, abi::Bundle &bundle);

} // namespace sarek::engine

#endif // SAREK_PIPELINE_PLANS_H
