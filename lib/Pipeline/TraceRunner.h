// Fuses and runs lists of launches that another language has traced.

#ifndef SAREK_LIB_PIPELINE_TRACERUNNER_H
#define SAREK_LIB_PIPELINE_TRACERUNNER_H

#include "TracePattern.h"

#include <map>
#include <shared_mutex>

namespace sarek::engine {

class TraceRunner {
public:
  explicit TraceRunner(SarekFusion fusion) : runner(fusion) {}
  /// The recorded graphs must be freed before the kernels that they launch.
  ~TraceRunner() { runner.forgetLaunches(); }

  Error run(SarekDevice *device, const SarekTrace &trace);
  Error explain(SarekDevice *device, const SarekTrace &trace,
                std::string &text);

  Runner runner;

private:
  /// Gives the fused pipeline for the pattern of the steps from `first` on, or
  /// null if they cannot be fused.
  using Lookup = function_ref<const CompiledPipeline *(TracePattern pattern,
                                                       size_t first)>;
  /// Is told of each fused pipeline, and of the steps that it gave.
  using Observer =
      function_ref<void(const CompiledPipeline &, ArrayRef<pipeline::Step>)>;

  static Error fuse(const pipeline::Schedule &written, Lookup lookUp,
                    Observer observer, pipeline::Schedule &fused);
  const CompiledPipeline *getFused(TracePattern pattern);

  /// Calls hold it shared, and clearing the cache holds it alone.
  std::shared_mutex inUse;
  std::mutex mutex;
  /// An entry has no module if its pattern cannot be fused.
  std::map<TracePattern, FusedPattern> cache;
  std::atomic<bool> isFull = false;
};

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_TRACERUNNER_H
