// A pipeline of a module or a bundle.

#ifndef SAREK_LIB_PIPELINE_PIPELINE_H
#define SAREK_LIB_PIPELINE_PIPELINE_H

#include "Engine/Description.h"
#include "Runner.h"

namespace sarek::engine {

/// They last as long as the module.
SmallVector<const char *> listPipelineNames(Module &module);

class Pipeline {
public:
  Pipeline(Module &module, SarekFusion fusion)
      : runner(fusion), module(module) {}

  Error open(const char *name);
  Error run(SarekDevice *device, pipeline::Arguments arguments);
  Error explain(SarekDevice *device, pipeline::Arguments arguments,
                std::string &text);

  const std::string &getName() const { return written.plan.signature.name; }

  Description description;
  Runner runner;

private:
  Error openSection(StringRef name);
  const char *findVeto(const SarekDevice *device) const;
  /// Fuses at the first call that wants it.
  Error schedule(bool fuses, std::vector<pipeline::Operand> operands,
                 pipeline::Schedule &result);

  Module &module;
  /// Null in a bundle.
  PipelineOp op;
  pipeline::Parameters parameters;
  CompiledPlan written;
  std::mutex mutex;
  std::optional<CompiledPlan> fused;
};

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_PIPELINE_H
