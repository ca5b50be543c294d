// Opens and runs the pipelines of modules and bundles.

#include "Pipeline.h"

namespace sarek::engine {

using pipeline::Operand;
using pipeline::Schedule;

static SmallVector<SarekBundleSection> listSections(const Module &module) {
  SmallVector<SarekBundleSection> sections;
  SarekBundle *bundle = module.getBundle();
  for (size_t i = 0; bundle && i < sarekBundleSectionCount(bundle); ++i)
    if (SarekBundleSection section = sarekBundleSectionAt(bundle, i);
        StringRef(section.kind) == pipeline::kSectionKind)
      sections.push_back(section);
  return sections;
}

SmallVector<const char *> listPipelineNames(Module &module) {
  SmallVector<const char *> names;
  for (PipelineOp pipeline : module.getPipelines())
    // An attribute's text ends in a zero.
    names.push_back(pipeline.getSymNameAttr().data());
  for (const SarekBundleSection &section : listSections(module))
    names.push_back(section.name);
  return names;
}

static Error chooseName(Module &module, const char *&name) {
  SmallVector<const char *> names = listPipelineNames(module);
  if (!name && names.size() == 1) {
    if (llvm::any_of(module.getPipelines(),
                     [](PipelineOp each) { return each.isPrivate(); }))
      return makeError(
          SAREK_ERROR_ARGUMENT,
          "the module's only pipeline is private, and may be just a "
          "part of its caller's work; name '" +
              Twine(names.front()) + "' to run it alone");
    name = names.front();
  }
  if (name && llvm::is_contained(names, StringRef(name)))
    return nullptr;
  if (names.empty())
    return makeError(SAREK_ERROR_NOT_FOUND,
                     "the module has no 'sarek.pipeline' at its top level");
  std::string list =
      "'" +
      llvm::join(SmallVector<StringRef>(names.begin(), names.end()), "', '") +
      "'";
  if (!name)
    return makeError(SAREK_ERROR_ARGUMENT,
                     "the module has several pipelines; name one of " + list);
  return makeError(SAREK_ERROR_NOT_FOUND, "there is no pipeline named '" +
                                              Twine(name) +
                                              "'; the module has " + list);
}

Error Pipeline::openSection(StringRef name) {
  SarekBundleSection section =
      *llvm::find_if(listSections(module), [&](const SarekBundleSection &each) {
        return each.name == name;
      });
  std::string problem;
  std::optional<pipeline::HostProgram> program = pipeline::parseHostProgram(
      {static_cast<const char *>(section.data), section.size}, problem);
  if (!program)
    return makeError(SAREK_ERROR_ARGUMENT,
                     "cannot read pipeline '" + name + "': " + problem);
  written.program = std::move(*program);
  for (const std::string &wanted : written.program.kernels) {
    Kernel *kernel = nullptr;
    if (Error error = module.findKernel(wanted.c_str(), kernel))
      return error;
    written.kernels.push_back(kernel);
  }
  return nullptr;
}

Error Pipeline::open(const char *name) {
  if (Error error = chooseName(module, name))
    return error;
  for (PipelineOp each : module.getPipelines())
    if (each.getName() == name)
      op = each;
  Error error = op ? module.withContext([&](MLIRContext &) {
    return compilePipeline(module, op, written);
  })
                   : openSection(name);
  if (!error && op)
    error = describeUses(module, op, written);
  if (error)
    return error;
  description.add(written.program.signature);
  return parameters.load(written.program.signature);
}

const char *Pipeline::findReasonNotToFuse(const SarekDevice *device) const {
  if (!op)
    return "the pipeline runs as it was bundled";
  if (PipelineOp(op).getUnfused())
    return "the pipeline is marked 'unfused'";
  if (module.checked)
    return "in checked mode any access may fault, so nothing is fused";
  return runner.findReasonNotToFuse(device);
}

Error Pipeline::schedule(bool fuses, std::vector<Operand> operands,
                         Schedule &result) {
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
  return runner.run(
      device, !findReasonNotToFuse(device), [&](bool fuses, Schedule &result) {
        std::vector<Operand> operands;
        Error error = parameters.read(device, arguments, operands);
        return error ? error : schedule(fuses, std::move(operands), result);
      });
}

Error Pipeline::explain(SarekDevice *device, pipeline::Arguments arguments,
                        std::string &text) {
  const char *reason = findReasonNotToFuse(device);
  std::vector<Operand> operands;
  Schedule result;
  if (Error error = parameters.read(device, arguments, operands))
    return error;
  if (Error error = schedule(!reason, std::move(operands), result))
    return error;
  text = (reason ? reason + std::string("\n")
                 : explainFusion(*fused, result.steps)) +
         Runner::describe(result);
  return nullptr;
}

} // namespace sarek::engine
