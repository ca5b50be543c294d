// A pipeline of a module or a bundle.

#ifndef SAREK_LIB_PIPELINE_PIPELINE_H
#define SAREK_LIB_PIPELINE_PIPELINE_H

#include "Engine/Description.h"
#include "Runner.h"

namespace sarek::engine {

/// The names last as long as the module.
SmallVector<const char *> listPipelineNames(Module &module);

class Pipeline {
public:
  Pipeline(Module &module, SarekFusion fusion)
      : runner(fusion), module(module) {}

  Error open(const char *name);
  Error run(SarekDevice *device, pipeline::Arguments arguments);
  Error explain(SarekDevice *device, pipeline::Arguments arguments,
                std::string &text);

  const std::string &getName() const { return written.program.signature.name; }

  Description description;
  Runner runner;

private:
  Error openSection(const SarekBundleSection &section);
  const char *findReasonNotToFuse(const SarekDevice *device) const;
  /// Runs the host program. The first call with `fuses` fuses the pipeline.
  Error schedule(bool fuses, SarekDevice *device, pipeline::Arguments arguments,
                 pipeline::Schedule &result);

  Module &module;
  /// Null if the pipeline comes from a bundle.
  PipelineOp op;
  pipeline::Parameters parameters;
  CompiledPipeline written;
  std::mutex mutex;
  std::optional<CompiledPipeline> fused;
};

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_PIPELINE_H
