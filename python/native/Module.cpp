// Binds the engine's modules.

#include "Kernel.h"
#include "Scope.h"
#include "sarek-runtime/Bundle.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace sarek::python {

nb::bytes takeOutput(SarekOutput *output) {
  Owned<SarekOutput, sarekOutputFree> owned(output);
  return nb::bytes(sarekOutputData(output), sarekOutputSize(output));
}

static void load(Module *self, const nb::bytes &name, const nb::bytes &text,
                 std::optional<bool> checked,
                 const std::vector<std::string> &defines, int64_t sharedBytes) {
  SarekSource source{name.c_str(), text.c_str(), text.size()};
  std::vector<const char *> macros;
  macros.reserve(defines.size());
  for (const std::string &define : defines)
    macros.push_back(define.c_str());
  auto scope = getScope();
  SarekModuleOptions options{.checked = checked == true,
                             .device = scope ? scope->device : nullptr,
                             .defines = macros.data(),
                             .define_count = macros.size(),
                             .shared_bytes = sharedBytes,
                             .unchecked = checked == false};
  ActiveScope active;
  new (self) Module{
      share(callUnlocked<SarekModule *>(sarekModuleLoad, &source, 1, &options),
            sarekModuleFree)};
}

static nb::list getKernelNames(Module &self) {
  nb::list names;
  for (size_t i = 0; i < sarekModuleKernelCount(self.handle.get()); ++i)
    names.append(sarekKernelName(sarekModuleKernelAt(self.handle.get(), i)));
  return names;
}

static nb::tuple describe(const SarekParameter &parameter) {
  return nb::make_tuple(parameter.type ? sarekTypeText(parameter.type) : "",
                        parameter.variable ? parameter.variable : "",
                        parameter.rank);
}

static nb::list getParameters(Module &self, size_t index) {
  SarekKernel *kernel = sarekModuleKernelAt(self.handle.get(), index);
  if (!kernel)
    throw nb::index_error("the module has no such kernel");
  nb::list parameters;
  for (size_t i = 0; i < sarekKernelParameterCount(kernel); ++i)
    parameters.append(describe(sarekKernelParameter(kernel, i)));
  return parameters;
}

/// Null for anything but a bundle.
static Owned<SarekBundle, sarekBundleFree>
tryToLoadBundle(const nb::bytes &data) {
  SarekBundle *bundle = nullptr;
  sarekErrorFree(sarekBundleLoad(nullptr, data.c_str(), data.size(), &bundle));
  return Owned<SarekBundle, sarekBundleFree>(bundle);
}

/// For each kernel's name, the JSON signatures of its instances. It is empty
/// for anything but a bundle.
static nb::dict getBundleSignatures(const nb::bytes &data) {
  Owned<SarekBundle, sarekBundleFree> owned = tryToLoadBundle(data);
  SarekBundle *bundle = owned.get();
  nb::dict signatures;
  for (size_t i = 0; bundle && i < sarekBundleKernelCount(bundle); ++i) {
    SarekBundleKernel *kernel = sarekBundleKernelAt(bundle, i);
    nb::list instances;
    while (const char *json = sarekBundleSignature(kernel, instances.size()))
      instances.append(json);
    signatures[sarekBundleKernelName(kernel)] = instances;
  }
  return signatures;
}

static nb::dict getBundleSections(const nb::bytes &data,
                                  const std::string &kind) {
  Owned<SarekBundle, sarekBundleFree> bundle = tryToLoadBundle(data);
  nb::dict sections;
  for (size_t i = 0; bundle && i < sarekBundleSectionCount(bundle.get()); ++i)
    if (SarekBundleSection section = sarekBundleSectionAt(bundle.get(), i);
        section.kind == kind)
      sections[section.name] = nb::bytes(section.data, section.size);
  return sections;
}

static nb::list getPipelineNames(Module &self) {
  nb::list names;
  for (size_t i = 0; i < sarekModulePipelineCount(self.handle.get()); ++i)
    names.append(sarekModulePipelineName(self.handle.get(), i));
  return names;
}

static void openPipeline(Pipeline *self, Module &module, const char *name) {
  auto *pipeline = callUnlocked<SarekPipeline *>(
      sarekPipelineOpen, module.handle.get(), name, SAREK_FUSION_DEFAULT);
  new (self) Pipeline{module.handle,
                      share(pipeline, sarekPipelineFree, module.handle)};
}

static nb::list getPipelineParameters(Pipeline &self) {
  const SarekKernelDescription &description =
      *sarekPipelineDescription(self.handle.get());
  nb::list parameters;
  for (size_t i = 0; i < description.parameter_count; ++i)
    parameters.append(describe(description.parameters[i]));
  return parameters;
}

void bindModules(nb::module_ &module) {
  nb::dict formats;
  formats["native"] = nb::make_tuple(0, false);
  // A kernel shows what people read, and not the files that programs link.
  for (size_t i = 0; const SarekFormatInfo *info = sarekFormatAt(i); ++i)
    if (SarekFormat format = info->format; format != SAREK_FORMAT_OBJECT &&
                                           format != SAREK_FORMAT_HEADER &&
                                           format != SAREK_FORMAT_BUNDLE)
      formats[format == SAREK_FORMAT_LLVM_IR ? "llvm" : info->name] =
          nb::make_tuple(static_cast<int>(format), info->binary != nullptr);
  module.attr("formats") = formats;

  module.def("bundle_sections", getBundleSections);
  module.def("bundle_signatures", getBundleSignatures);
  nb::class_<Module>(module, "Module")
      .def("__init__", load, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg())
      .def("kernel_names", getKernelNames)
      .def("pipeline_names", getPipelineNames)
      .def("parameters", getParameters);
  nb::class_<Pipeline>(module, "Pipeline")
      .def("__init__", openPipeline)
      .def("parameters", getPipelineParameters);
}

} // namespace sarek::python
