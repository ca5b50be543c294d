// Fuses and runs lists of launches that another language has traced.

#ifndef SAREK_LIB_PIPELINE_TRACERUNNER_H
#define SAREK_LIB_PIPELINE_TRACERUNNER_H

#include "Form.h"

#include <map>
#include <shared_mutex>

namespace sarek::engine {

class TraceRunner {
public:
  explicit TraceRunner(SarekFusion fusion) : runner(fusion) {}
  /// Its graphs go before the kernels that they hold.
  ~TraceRunner() { runner.forgetLaunches(); }

  Error run(SarekDevice *device, const SarekTrace &trace);
  Error explain(SarekDevice *device, const SarekTrace &trace,
                std::string &text);

  Runner runner;

private:
  /// Gives the plan of the form of the steps from `first` on, or null.
  using Planner = function_ref<const CompiledPlan *(Form form, size_t first)>;
  /// Learns what became of the steps that a plan was asked for.
  using Observer =
      function_ref<void(const CompiledPlan &, ArrayRef<pipeline::Step>)>;

  static Error fuse(const pipeline::Schedule &written, Planner planner,
                    Observer observer, pipeline::Schedule &fused);
  const CompiledPlan *getPlan(Form form);

  /// Calls share it, and dropping the plans takes it.
  std::shared_mutex inUse;
  std::mutex mutex;
  /// Without a module if the form cannot be fused.
  std::map<Form, FusedForm> plans;
  std::atomic<bool> isFull = false;
};

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_TRACERUNNER_H
