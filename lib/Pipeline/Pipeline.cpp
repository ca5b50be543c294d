// Opens and runs the pipelines of modules and bundles.

#include "Pipeline.h"

namespace sarek::engine {

using pipeline::listHostPrograms;
using pipeline::Schedule;

SmallVector<const char *> listPipelineNames(Module &module) {
  SmallVector<const char *> names;
  for (PipelineOp pipeline : module.getPipelines())
    // An attribute's text ends in a zero.
    names.push_back(pipeline.getSymNameAttr().data());
  for (const SarekBundleSection &section : listHostPrograms(module.getBundle()))
    names.push_back(section.name);
  return names;
}

Error Pipeline::openSection(const SarekBundleSection &section) {
  if (Error error = parseHostProgram(
          section.name, {static_cast<const char *>(section.data), section.size},
          written.program))
    return error;
  for (const std::string &wanted : written.program.kernels) {
    Kernel *kernel = nullptr;
    if (Error error = module.findKernel(wanted.c_str(), kernel))
      return error;
    written.kernels.push_back(kernel);
  }
  return nullptr;
}

Error Pipeline::open(const char *name) {
  size_t position = 0;
  auto names = llvm::to_vector_of<std::string>(listPipelineNames(module));
  if (Error error = findName(names, name, "pipeline", position))
    return error;
  if (module.getBundle()) {
    if (Error error =
            openSection(listHostPrograms(module.getBundle())[position]))
      return error;
  } else {
    op = module.getPipelines()[position];
    if (!name && op.isPrivate())
      return makeError(
          SAREK_ERROR_ARGUMENT,
          "the module's only pipeline is private, and may be just a "
          "part of its caller's work; name '" +
              op.getName() + "' to run it alone");
    if (Error error = module.withContext([&](MLIRContext &) {
          return compilePipeline(module, op, written);
        }))
      return error;
    if (Error error = describeUses(module, op, written))
      return error;
  }
  description.add(written.program.signature);
  return parameters.load(written.program.signature);
}

const char *Pipeline::findReasonNotToFuse(const SarekDevice *device) const {
  if (!op)
    return "the pipeline runs as it was bundled";
  if (PipelineOp(op).getUnfused())
    return "the pipeline is marked 'unfused'";
  return runner.findReasonNotToFuse(device);
}

Error Pipeline::schedule(bool fuses, SarekDevice *device,
                         pipeline::Arguments arguments, Schedule &result) {
  std::vector<pipeline::Operand> operands;
  if (Error error = parameters.read(device, arguments, operands))
    return error;
  if (std::unique_lock lock(mutex); fuses && !fused) {
    CompiledPipeline made;
    if (Error error = module.withContext([&](MLIRContext &) {
          return fuseAndCompileCopy(module, op, made);
        }))
      return error;
    fused = std::move(made);
    ++runner.fusions;
  }
  const CompiledPipeline &chosen = fuses ? *fused : written;
  return evaluate(chosen.program, chosen.kernels, std::move(operands), result);
}

Error Pipeline::run(SarekDevice *device, pipeline::Arguments arguments) {
  return runner.run(device, !findReasonNotToFuse(device),
                    [&](bool fuses, Schedule &result) {
                      return schedule(fuses, device, arguments, result);
                    });
}

Error Pipeline::explain(SarekDevice *device, pipeline::Arguments arguments,
                        std::string &text) {
  const char *reason = findReasonNotToFuse(device);
  Schedule result;
  if (Error error = schedule(!reason, device, arguments, result))
    return error;
  text = (reason ? reason + std::string("\n")
                 : explainFusion(*fused, result.steps)) +
         Runner::describe(result);
  return nullptr;
}

} // namespace sarek::engine
