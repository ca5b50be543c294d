// Turns pipelines into host programs, which the runtime can run.

#ifndef SAREK_PIPELINE_COMPILE_H
#define SAREK_PIPELINE_COMPILE_H

#include "sarek-pipeline/HostProgram.h"
#include "sarek/Engine/Kernel.h"
#include "sarek/Fusion/Fusion.h"

namespace sarek::engine {

struct CompiledPipeline {
  pipeline::HostProgram program;
  /// Holds a `Kernel` for each name in `program.kernels`.
  std::vector<void *> kernels;
  /// The kernels that the module does not list, as fusion made them.
  SmallVector<void *> fusedKernels;
  /// What a bundle must hold for each launch, in the order of the launches.
  SmallVector<BundleItem> items;
  /// Lines that say what was fused.
  std::string remarks;
};

/// Translates a pipeline of the module's root, and leaves it unchanged. A
/// launch looks its kernel up by name, first in `kernels` and then in the
/// module. Call this in the module's context.
LogicalResult compilePipeline(Module &module, PipelineOp pipeline,
                              CompiledPipeline &compiled,
                              const llvm::StringMap<Kernel *> &kernels = {});

/// Fuses `pipeline` in place, and then compiles it.
LogicalResult fuseAndCompile(Module &module, PipelineOp pipeline,
                             CompiledPipeline &compiled,
                             const KnownArrays &known,
                             const llvm::StringMap<Kernel *> &kernels = {});

/// Makes a bundle of the module's kernels and of its pipelines, fused. If the
/// translation has a name, the bundle holds only that kernel, or that pipeline
/// and the kernels that it launches.
Error bundleModule(Module &module, const SarekTranslation &translation,
                   Binary &binary);

} // namespace sarek::engine

#endif // SAREK_PIPELINE_COMPILE_H
