// Compiles a module's kernels for use elsewhere, or for people to read.

#include "InterpreterDevice.h"
#include "SourceKernel.h"
#include "Targets.h"
#include "Variants.h"

namespace sarek::engine {

static Error fixValues(const abi::Signature &signature,
                       ArrayRef<SarekFixedValue> values,
                       SmallVectorImpl<SlotFact> &facts) {
  facts.resize(signature.slots.size());
  for (auto [position, value] : values) {
    auto refuse = [&, position = position](const Twine &problem) {
      return makeError(SAREK_ERROR_ARGUMENT,
                       "parameter " + Twine(position) + " of kernel '" +
                           signature.name + "' " + problem);
    };
    if (position >= signature.parameters.size())
      return refuse("does not exist; there are " +
                    Twine(signature.parameters.size()));
    const abi::Parameter &parameter = signature.parameters[position];
    if (parameter.isBuffer || !parameter.type->isInteger())
      return refuse("is not an integer, so it cannot be given a value");
    auto bits = static_cast<unsigned>(8 * parameter.type->size);
    if (!llvm::isIntN(bits, value) && !llvm::isUIntN(bits, value))
      return refuse("is " + parameter.type->text + ", which cannot hold " +
                    Twine(value));
    for (auto [slot, fact] : llvm::zip(signature.slots, facts))
      if (slot.parameter == position)
        fact.value = value & llvm::maskTrailingOnes<uint64_t>(bits);
  }
  return nullptr;
}

Error SourceKernel::resolve(const SarekTranslation &translation, bool several,
                            Instance *&instance, Assumptions &assumptions) {
  ArrayRef types(reinterpret_cast<const abi::Type *const *>(translation.types),
                 several && !generic ? 0 : translation.type_count);
  if (generic && types.empty())
    return makeError(
        SAREK_ERROR_ARGUMENT,
        "kernel '" + name +
            "' is generic; give its type arguments, as in --types=f32");
  if (Error error = getInstance(types, instance))
    return error;
  if (llvm::any_of(translation.block, [](int32_t size) { return size != 0; }))
    assumptions.block = std::to_array(translation.block);
  return fixValues(instance->signature,
                   {translation.values, translation.value_count},
                   assumptions.facts);
}

namespace {
/// Stops where a code generator would start.
struct CoreTarget : Target {
  explicit CoreTarget(const Target &real) { device = real.device; }

  FailureOr<std::string> emit(ModuleOp module, Signatures) const override {
    std::string text;
    llvm::raw_string_ostream(text) << module << '\n';
    return text;
  }
};
} // namespace

static std::vector<SarekFormatInfo> listFormats() {
  // The C API fixes these numbers. Any other format gets the next free one.
  std::vector<SarekFormatInfo> formats = {
      {SAREK_FORMAT_PTX, "ptx"},
      {SAREK_FORMAT_OPENCL, "opencl"},
      {SAREK_FORMAT_SPIRV, "spirv"},
      {SAREK_FORMAT_GLSL, "glsl"},
      {SAREK_FORMAT_MSL, "msl"},
      {SAREK_FORMAT_LLVM_IR, "llvmir"},
      {SAREK_FORMAT_OBJECT, "object"},
      {SAREK_FORMAT_ASSEMBLY, "assembly"},
      {SAREK_FORMAT_HEADER, "header"},
      {SAREK_FORMAT_BUNDLE, "bundle", "a bundle, with code for every back end",
       "a bundle"},
      {SAREK_FORMAT_CORE, "core", "the MLIR that a code generator gets"},
      {SAREK_FORMAT_REMARKS, "remarks", "what the optimizer did"}};
  for (const TargetBackend *backend : getTargetBackends())
    for (const OutputFormat &own : backend->formats) {
      auto known = std::ranges::find(formats, StringRef(own.name),
                                     &SarekFormatInfo::name);
      if (known == formats.end())
        known = formats.insert(known,
                               {static_cast<SarekFormat>(formats.size() + 1)});
      if (!known->description)
        *known = {known->format, own.name, own.description, own.binary};
    }
  return formats;
}

ArrayRef<SarekFormatInfo> getFormats() {
  static const auto &formats = *new auto(listFormats());
  return formats;
}

/// Returns an empty name if no format has that number.
static StringRef getName(SarekFormat format) {
  for (const SarekFormatInfo &info : getFormats())
    if (info.format == format)
      return info.name;
  return "";
}

static TargetOrError createTarget(StringRef format, StringRef arch,
                                  StringRef cpuArch) {
  const TargetBackend &backend = chooseTargetBackend(arch, format);
  if (backend.isHost && arch.empty())
    arch = cpuArch;
  if (const OutputFormat *own = backend.findFormat(format))
    return own->createTarget(arch);
  if (format != "core" && format != "remarks")
    return llvm::createStringError("the translation has no valid format");
  TargetOrError real = backend.createTarget(arch);
  if (!real || format == "remarks")
    return real;
  return std::make_unique<CoreTarget>(**real);
}

static std::string joinLines(const Remarks &remarks) {
  return llvm::join(remarks, "\n") + (remarks.empty() ? "" : "\n");
}

Error Module::findKernels(const char *name,
                          SmallVectorImpl<Kernel *> &found) const {
  if (name || kernels.empty())
    return findKernel(name, found.emplace_back());
  for (const std::unique_ptr<Kernel> &kernel : kernels)
    found.push_back(kernel.get());
  return nullptr;
}

Error Module::translate(const SarekTranslation &translation, Binary &binary) {
  SmallVector<Kernel *> chosen;
  if (Error error = findKernels(translation.kernel, chosen))
    return error;

  TargetOrError target =
      createTarget(getName(translation.format),
                   translation.arch ? translation.arch : "", cpuArch);
  if (!target)
    return makeError(SAREK_ERROR_ARGUMENT, llvm::toString(target.takeError()));
  // Whoever launches this code expects it to have the arguments and the grid of
  // the source, so no plan is chosen for it.
  (*target)->useOtherLauncher();
  Specialization common{.plan = forcedPlan.value_or(Plan()), .remarks = true};
  SmallVector<Specialization> specializations(chosen.size(), common);
  std::vector<Assumptions> assumptions(chosen.size());
  SmallVector<Instance *> instances(chosen.size());
  for (auto [kernel, instance, wanted, known] :
       llvm::zip(chosen, instances, specializations, assumptions)) {
    SourceKernel *source = nullptr;
    if (Error error = kernel->getSource(source))
      return error;
    if (Error error =
            source->resolve(translation, chosen.size() > 1, instance, known))
      return error;
    wanted.facts = known.facts;
  }
  if (const auto &block = assumptions.front().block)
    (*target)->device.block.assign(block->begin(), block->end());

  Remarks remarks;
  auto work = [&](MLIRContext &) {
    for (auto [instance, wanted] : llvm::zip(instances, specializations)) {
      wanted.kernel = instance->getCore(demandsChecks);
      if (!wanted.kernel)
        return failure();
    }
    FailureOr<Binary> compiled = compile(specializations, **target);
    if (succeeded(compiled))
      binary = std::move(*compiled);
    return LogicalResult(compiled);
  };
  if (Error error = withContext(work, &remarks))
    return error;
  for (const std::string &line : remarks)
    remark(line);
  if (translation.format == SAREK_FORMAT_REMARKS)
    binary.code = joinLines(remarks);
  return nullptr;
}

Error show(Kernel &kernel, Request request, SarekFormat format,
           Binary &binary) {
  SourceKernel *source = nullptr;
  Instance *instance = nullptr;
  if (Error error = kernel.getSource(source))
    return error;
  if (Error error = source->dispatch(request))
    return error;
  if (Error error = source->inferInstance(request.arguments, instance))
    return error;

  const Variant *variant = request.variant;
  const SarekDeviceInfo &info = *sarekDeviceInfo(request.device);
  StringRef cpuArch = source->module.cpuArch;
  // The interpreter has no architecture, and so gets the default one.
  std::string arch = expectedToOptional(getArchFor(info, cpuArch)).value_or("");
  const TargetBackend &backend = chooseTargetBackend(arch);
  StringRef name = getName(format);
  if (format == 0)
    name = info.backend == kInterpreterBackend ? "core"
                                               : backend.formats.front().name;
  const OutputFormat *own = backend.findFormat(name);
  bool isOwn =
      own ? !own->isForOtherDevices : name == "core" || name == "remarks";
  TargetOrError target = createTarget(name, isOwn ? arch : "", cpuArch);
  if (!target)
    return makeError(SAREK_ERROR_ARGUMENT, llvm::toString(target.takeError()));

  SmallVector<Plan> plans{variant->plan};
  if (isOwn)
    fitToDevice((*target)->device, info);
  else if (Error error = instance->proposePlans(variant->assumptions,
                                                (*target)->device, plans))
    return error;
  Remarks remarks;
  if (Error error = instance->compile(variant->assumptions, plans.front(),
                                      **target, binary, &remarks))
    return error;
  remarks.insert(remarks.begin(),
                 "plan " + plans.front().str() + ", for " +
                     variant->assumptions.describe(instance->signature));
  if (format == SAREK_FORMAT_REMARKS)
    binary.code = joinLines(remarks);
  return nullptr;
}

} // namespace sarek::engine
