// Runs the launches of a call, for both the pipelines of modules and traces.

#ifndef SAREK_LIB_PIPELINE_RUNNER_H
#define SAREK_LIB_PIPELINE_RUNNER_H

#include "sarek-c/Pipeline.h"
#include "sarek-pipeline/Executor.h"
#include "sarek/Pipeline/Compile.h"

namespace sarek::engine {

/// Checks `fusion`, and turns the default off if SAREK_FUSE is 0.
Error applyEnvironment(SarekFusion &fusion);

/// Fuses a copy of a pipeline of the module's root. Call it in that context.
LogicalResult fuseAndCompileCopy(Module &module, PipelineOp pipeline,
                                 CompiledPipeline &compiled);

/// Checks each kernel that the unfused pipeline launches, and notes in the
/// program's signature which arrays they read and write.
Error describeUses(Module &module, PipelineOp pipeline,
                   CompiledPipeline &written);

/// Returns fusion's remarks, and says if the call that made `steps` fell back
/// to the launches as written.
std::string explainFusion(const CompiledPipeline &fused,
                          ArrayRef<pipeline::Step> steps);

/// Fills a schedule with the fused launches of a call, or those as written.
using Scheduler = function_ref<Error(bool fused, pipeline::Schedule &)>;

class Runner {
public:
  explicit Runner(SarekFusion fusion);

  /// Returns null if launches on `device` may be fused.
  const char *findReasonNotToFuse(const SarekDevice *device) const;

  /// If the device refuses a fused kernel, runs the launches as written.
  Error run(SarekDevice *device, bool fused, Scheduler schedule);

  /// Ends an explanation with what `schedule` launches.
  static std::string describe(const pipeline::Schedule &schedule);

  SarekPipelineStatistics getStatistics() const;

  /// Call it before freeing kernels that have been run.
  void forgetLaunches() { executor.forget(); }

  const SarekFusion fusion;
  /// How often launches were fused anew, which users see as `plans`.
  std::atomic<uint64_t> fusions = 0;

private:
  pipeline::Executor executor;
  std::atomic<uint64_t> calls = 0, launches = 0, refusals = 0;
  /// The kernels of the last fused call that a device refused, so that it is
  /// not asked again and again.
  std::mutex mutex;
  std::vector<const void *> refused;
};

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_RUNNER_H
