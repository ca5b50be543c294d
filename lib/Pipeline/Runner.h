// What the pipelines of modules and the traced ones share.

#ifndef SAREK_LIB_PIPELINE_RUNNER_H
#define SAREK_LIB_PIPELINE_RUNNER_H

#include "sarek-c/Pipeline.h"
#include "sarek-pipeline/Executor.h"
#include "sarek/Pipeline/Plans.h"

namespace sarek::engine {

/// Resolves the default by SAREK_FUSE.
Error applyEnvironment(SarekFusion &fusion);

/// Fuses a copy of a pipeline of the module's root. Call it in that context.
LogicalResult compileFusedCopy(Module &module, PipelineOp pipeline,
                               CompiledPlan &compiled);

/// Checks each kernel that the unfused plan launches, and notes in the plan's
/// signature which arrays they read and write.
Error describeUses(Module &module, PipelineOp pipeline, CompiledPlan &written);

/// The plan's remarks, and whether the call that made `steps` fell back.
std::string explainPlan(const CompiledPlan &fused,
                        ArrayRef<pipeline::Step> steps);

/// Fills a schedule with the fused launches of a call, or those as written.
using Scheduler = function_ref<Error(bool fused, pipeline::Schedule &)>;

class Runner {
public:
  explicit Runner(SarekFusion fusion);

  /// Why launches on `device` stay as they are written, or null.
  const char *findVeto(const SarekDevice *device) const;

  /// If the device refuses a fused kernel, runs the launches as written.
  Error run(SarekDevice *device, bool fused, Scheduler schedule);

  /// Ends an explanation with what `schedule` launches.
  static std::string describe(const pipeline::Schedule &schedule);

  SarekPipelineStatistics getStatistics() const;

  /// Call it before freeing kernels that have been run.
  void forgetLaunches() { executor.forget(); }

  const SarekFusion fusion;
  std::atomic<uint64_t> plans = 0;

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
