// Finds and starts a kernel or a pipeline.

#include "sarek-run/Entry.h"

namespace sarek::tools {

static bool meansPipeline(SarekModule *module, const CommandLine &line) {
  if (line.has("--pipeline"))
    return true;
  const char *name = line.get("--kernel");
  for (size_t i = 0; i < sarekModulePipelineCount(module); ++i)
    if (name ? std::string_view(name) == sarekModulePipelineName(module, i)
             : !line.has("--grid"))
      return true;
  return false;
}

static SarekFusion getFusion(const CommandLine &line) {
  std::string_view mode = line.has("--fuse") ? line.get("--fuse") : "on";
  if (mode == "on")
    return SAREK_FUSION_DEFAULT;
  if (mode != "off" && mode != "always")
    fail("--fuse takes on, off or always, not '", mode, "'");
  return mode == "off" ? SAREK_FUSION_OFF : SAREK_FUSION_ALWAYS;
}

Entry::Entry(SarekModule *module, const CommandLine &line) {
  if (line.has("--pipeline") && line.has("--kernel"))
    fail("give --kernel or --pipeline, not both");
  if (!meansPipeline(module, line)) {
    check(sarekModuleFindKernel(module, line.get("--kernel"), &kernel));
    for (const char *option : {"--fuse", "--explain"})
      if (line.has(option))
        fail(option, " is for a pipeline, not for ", describe());
    return;
  }
  SarekPipeline *opened = nullptr;
  check(sarekPipelineOpen(
      module, line.get(line.has("--kernel") ? "--kernel" : "--pipeline"),
      getFusion(line), &opened));
  pipeline.reset(opened);
  for (const char *option : {"--grid", "--block", "--trace", "--save-bundle"})
    if (line.has(option))
      fail(option, " is for a kernel, not for ", describe());
}

const char *Entry::getName() const {
  return kernel ? sarekKernelName(kernel) : sarekPipelineName(pipeline.get());
}

std::string Entry::describe() const {
  return concat(kernel ? "kernel '" : "pipeline '", getName(), '\'');
}

std::vector<SarekParameter> Entry::getParameters() const {
  if (pipeline) {
    const SarekKernelDescription &all =
        *sarekPipelineDescription(pipeline.get());
    return {all.parameters, all.parameters + all.parameter_count};
  }
  std::vector<SarekParameter> parameters(sarekKernelParameterCount(kernel));
  for (size_t i = 0; i < parameters.size(); ++i)
    parameters[i] = sarekKernelParameter(kernel, i);
  return parameters;
}

void Entry::start(SarekDevice *device, const SarekLaunchSize &size,
                  std::span<const SarekArgument> arguments) const {
  check(kernel ? sarekKernelLaunch(kernel, device, &size, arguments.data(),
                                   arguments.size())
               : sarekPipelineRun(pipeline.get(), device, arguments.data(),
                                  arguments.size()));
}

std::string Entry::explain(SarekDevice *device,
                           std::span<const SarekArgument> arguments) const {
  SarekOutput *output = nullptr;
  check(sarekPipelineExplain(pipeline.get(), device, arguments.data(),
                             arguments.size(), &output));
  return sarekOutputData(Owned<SarekOutput>(output, sarekOutputFree).get());
}

} // namespace sarek::tools
