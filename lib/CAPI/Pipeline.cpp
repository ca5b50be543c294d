// The C API of pipelines and traces.

#include "Pipeline/Pipeline.h"
#include "Pipeline/TraceRunner.h"
#include "Support.h"

using namespace sarek;
using namespace sarek::capi;
using engine::Error;

struct SarekPipeline : engine::Pipeline {
  using Pipeline::Pipeline;
};

struct SarekTraceRunner : engine::TraceRunner {
  using TraceRunner::TraceRunner;
};

size_t sarekModulePipelineCount(SarekModule *module) {
  return listPipelineNames(*unwrap(module)).size();
}

const char *sarekModulePipelineName(SarekModule *module, size_t index) {
  SmallVector<const char *> names = listPipelineNames(*unwrap(module));
  return index < names.size() ? names[index] : nullptr;
}

Error sarekPipelineOpen(SarekModule *module, const char *name,
                        SarekFusion fusion, SarekPipeline **pipeline) {
  return guard(__func__, module && pipeline, [&] {
    *pipeline = nullptr;
    if (Error error = engine::applyEnvironment(fusion))
      return error;
    auto opened = std::make_unique<SarekPipeline>(*unwrap(module), fusion);
    Error error = opened->open(name);
    *pipeline = error ? nullptr : opened.release();
    return error;
  });
}

void sarekPipelineFree(SarekPipeline *pipeline) { delete pipeline; }

const char *sarekPipelineName(const SarekPipeline *pipeline) {
  return pipeline->getName().c_str();
}

const SarekKernelDescription *
sarekPipelineDescription(const SarekPipeline *pipeline) {
  return &pipeline->description.view;
}

Error sarekPipelineRun(SarekPipeline *pipeline, SarekDevice *device,
                       const SarekArgument *arguments, size_t count) {
  return guard(__func__, pipeline && device && (arguments || count == 0),
               [&] { return pipeline->run(device, {arguments, count}); });
}

Error sarekPipelineExplain(SarekPipeline *pipeline, SarekDevice *device,
                           const SarekArgument *arguments, size_t count,
                           SarekOutput **output) {
  return produce(__func__, pipeline && device && (arguments || count == 0),
                 output, [&](Binary &binary) {
                   return pipeline->explain(device, {arguments, count},
                                            binary.code);
                 });
}

SarekPipelineStatistics sarekPipelineStatistics(const SarekPipeline *pipeline) {
  return pipeline->runner.getStatistics();
}

Error sarekTraceRunnerCreate(SarekFusion fusion, SarekTraceRunner **runner) {
  return guard(__func__, runner != nullptr, [&] {
    Error error = engine::applyEnvironment(fusion);
    *runner = error ? nullptr : new SarekTraceRunner(fusion);
    return error;
  });
}

void sarekTraceRunnerFree(SarekTraceRunner *runner) { delete runner; }

static bool isValid(const SarekTrace *trace) {
  return trace && (trace->launches || trace->launch_count == 0) &&
         (trace->temps || trace->temp_count == 0);
}

Error sarekTraceRun(SarekTraceRunner *runner, SarekDevice *device,
                    const SarekTrace *trace) {
  return guard(__func__, runner && device && isValid(trace),
               [&] { return runner->run(device, *trace); });
}

Error sarekTraceExplain(SarekTraceRunner *runner, SarekDevice *device,
                        const SarekTrace *trace, SarekOutput **output) {
  return produce(__func__, runner && device && isValid(trace), output,
                 [&](Binary &binary) {
                   return runner->explain(device, *trace, binary.code);
                 });
}

SarekPipelineStatistics sarekTraceStatistics(const SarekTraceRunner *runner) {
  return runner->runner.getStatistics();
}
