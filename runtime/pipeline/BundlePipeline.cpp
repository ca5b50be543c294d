// The C API of the pipelines in a bundle.

#include "bundle/Loading.h"
#include "core/Error.h"
#include "sarek-pipeline/Executor.h"
#include "sarek-runtime/Pipeline.h"

using namespace sarek;
using namespace sarek::runtime;
using pipeline::Arguments;

static SarekError *prepare(void *kernel, SarekDevice *device,
                           SarekLaunchSize &size, Arguments arguments,
                           SarekProgram *&program) {
  return sarekBundlePrepare(static_cast<SarekBundleKernel *>(kernel), device,
                            &size, arguments.data(), arguments.size(),
                            &program);
}

static SarekError *launch(void *kernel, SarekDevice *device,
                          const SarekLaunchSize &size, Arguments arguments) {
  return sarekBundleLaunch(static_cast<SarekBundleKernel *>(kernel), device,
                           &size, arguments.data(), arguments.size());
}

struct SarekBundlePipeline {
  pipeline::HostProgram program;
  pipeline::Parameters parameters;
  std::vector<void *> kernels;
  pipeline::Executor executor{{prepare, launch}};
};

SarekError *sarekBundlePipelineOpen(SarekBundle *bundle, const char *name,
                                    SarekBundlePipeline **pipeline) {
  return guard([&] {
    require(pipeline, "pipeline") = nullptr;
    auto sections = pipeline::listHostPrograms(&require(bundle, "bundle"));
    std::vector<std::string> names;
    for (const SarekBundleSection &section : sections)
      names.emplace_back(section.name);
    auto section = sections[findName(names, name, "pipeline", "the bundle")];
    auto opened = std::make_unique<SarekBundlePipeline>();
    check(parseHostProgram(
        section.name, {static_cast<const char *>(section.data), section.size},
        opened->program));
    check(opened->parameters.load(opened->program.signature));
    for (const std::string &wanted : opened->program.kernels) {
      SarekBundleKernel *kernel = nullptr;
      check(sarekBundleFindKernel(bundle, wanted.c_str(), &kernel));
      opened->kernels.push_back(kernel);
    }
    *pipeline = opened.release();
  });
}

void sarekBundlePipelineFree(SarekBundlePipeline *pipeline) { delete pipeline; }

SarekError *sarekBundlePipelineRun(SarekBundlePipeline *pipeline,
                                   SarekDevice *device,
                                   const SarekArgument *arguments,
                                   size_t count) {
  return guard([&] {
    std::vector<pipeline::Operand> operands;
    check(require(pipeline, "pipeline")
              .parameters.read(device, {arguments, count}, operands));
    pipeline::Schedule schedule;
    check(evaluate(pipeline->program, pipeline->kernels, std::move(operands),
                   schedule));
    bool started = false;
    check(pipeline->executor.run(device, schedule, started));
  });
}
