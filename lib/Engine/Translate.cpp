// Compiles a module's kernels for use elsewhere, or for people to read.

#include "Translate.h"
#include "../Target/Cpu/CHeader.h"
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

Error resolveTranslation(SourceKernel &kernel,
                         const SarekTranslation &translation, bool several,
                         Instance *&instance, Assumptions &assumptions) {
  ArrayRef types(reinterpret_cast<const abi::Type *const *>(translation.types),
                 several && !kernel.isGeneric() ? 0 : translation.type_count);
  if (kernel.isGeneric() && types.empty())
    return makeError(
        SAREK_ERROR_ARGUMENT,
        "kernel '" + kernel.getName() +
            "' is generic; give its type arguments, as in --types=f32");
  if (Error error = kernel.getInstance(types, instance))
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

  FailureOr<std::string>
  generate(ModuleOp module, MutableArrayRef<abi::Signature>) const override {
    std::string text;
    llvm::raw_string_ostream(text) << module << '\n';
    return text;
  }
};
} // namespace

/// The text of the back end that an architecture belongs to.
static SarekFormat getTextFormat(StringRef arch) {
  if (arch.starts_with("sm_"))
    return SAREK_FORMAT_PTX;
  if (arch.starts_with("opencl"))
    return SAREK_FORMAT_OPENCL;
  return arch.starts_with("vulkan") ? SAREK_FORMAT_GLSL : SAREK_FORMAT_ASSEMBLY;
}

static TargetOrError createTarget(SarekFormat format, StringRef arch,
                                  StringRef cpuArch) {
  StringRef cpu = arch.empty() ? cpuArch : arch;
  switch (format) {
  case SAREK_FORMAT_PTX:
    return createCudaTarget(arch, CodeFormat::Assembly);
  case SAREK_FORMAT_LLVM_IR:
    return arch.starts_with("sm_") ? createCudaTarget(arch, CodeFormat::LlvmIr)
                                   : createCpuTarget(cpu, CodeFormat::LlvmIr);
  case SAREK_FORMAT_OBJECT:
  case SAREK_FORMAT_HEADER:
    return createCpuTarget(cpu, CodeFormat::Object);
  case SAREK_FORMAT_ASSEMBLY:
    return createCpuTarget(cpu, CodeFormat::Assembly);
  case SAREK_FORMAT_OPENCL:
    return createOpenClTarget(arch);
  case SAREK_FORMAT_SPIRV:
    return createVulkanTarget(arch, ShaderFormat::SpirV);
  case SAREK_FORMAT_GLSL:
    return createVulkanTarget(arch, ShaderFormat::Glsl);
  case SAREK_FORMAT_MSL:
    return createVulkanTarget(arch, ShaderFormat::Msl);
  case SAREK_FORMAT_REMARKS:
    return getTextFormat(arch) == SAREK_FORMAT_GLSL
               ? createVulkanTarget(arch, ShaderFormat::SpirV)
               : createTarget(getTextFormat(arch), arch, cpuArch);
  case SAREK_FORMAT_CORE: {
    TargetOrError real = createTarget(getTextFormat(arch), arch, cpuArch);
    if (!real)
      return real;
    return std::make_unique<CoreTarget>(**real);
  }
  default:
    return llvm::createStringError("the translation has no valid format");
  }
}

/// Makes the formats that are derived from a compilation.
static void finish(SarekFormat format, const Remarks &remarks, Binary &binary) {
  if (format == SAREK_FORMAT_OBJECT)
    addHeaderSymbols(binary.code, binary.signatures);
  else if (format == SAREK_FORMAT_HEADER)
    binary.code = writeCHeader(binary.signatures);
  else if (format == SAREK_FORMAT_REMARKS)
    binary.code = llvm::join(remarks, "\n") + (remarks.empty() ? "" : "\n");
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

  TargetOrError target = createTarget(
      translation.format, translation.arch ? translation.arch : "", cpuArch);
  if (!target)
    return makeError(SAREK_ERROR_ARGUMENT, llvm::toString(target.takeError()));
  // Whoever launches this code expects it to have the arguments and the grid of
  // the source, so no plan is chosen for it.
  (*target)->device.hasOtherLauncher = true;
  Specialization common{.plan = forcedPlan.value_or(Plan()), .remarks = true};
  SmallVector<Specialization> specializations(chosen.size(), common);
  std::vector<Assumptions> assumptions(chosen.size());
  for (auto [kernel, wanted, known] :
       llvm::zip(chosen, specializations, assumptions)) {
    SourceKernel *source = nullptr;
    Instance *instance = nullptr;
    if (Error error = kernel->getSource(source))
      return error;
    if (Error error = resolveTranslation(*source, translation,
                                         chosen.size() > 1, instance, known))
      return error;
    if (Error error = instance->getCore(wanted.kernel))
      return error;
    wanted.facts = known.facts;
  }
  if (const auto &block = assumptions.front().block)
    (*target)->device.block.assign(block->begin(), block->end());

  Remarks remarks;
  auto work = [&](MLIRContext &) {
    FailureOr<Binary> compiled = compile(specializations, **target);
    if (succeeded(compiled))
      binary = std::move(*compiled);
    return LogicalResult(compiled);
  };
  if (Error error = withContext(work, &remarks))
    return error;
  for (const std::string &line : remarks)
    remark(line);
  finish(translation.format, remarks, binary);
  return nullptr;
}

/// Whether the format shows the code of the back end whose text is `own`.
static bool belongsTo(SarekFormat format, SarekFormat own) {
  switch (format) {
  case SAREK_FORMAT_CORE:
  case SAREK_FORMAT_REMARKS:
    return true;
  case SAREK_FORMAT_LLVM_IR:
    return own == SAREK_FORMAT_PTX || own == SAREK_FORMAT_ASSEMBLY;
  case SAREK_FORMAT_OBJECT:
  case SAREK_FORMAT_HEADER:
    return own == SAREK_FORMAT_ASSEMBLY;
  case SAREK_FORMAT_SPIRV:
    return own == SAREK_FORMAT_GLSL;
  default:
    return format == own;
  }
}

Error show(Kernel &kernel, Request request, SarekFormat format,
           Binary &binary) {
  SourceKernel *source = nullptr;
  const Variant *variant = nullptr;
  Instance *instance = nullptr;
  if (Error error = kernel.getSource(source))
    return error;
  if (Error error = source->dispatch(request, variant))
    return error;
  if (Error error = source->inferInstance(request.arguments, instance))
    return error;

  const SarekDeviceInfo &info = *sarekDeviceInfo(request.device);
  StringRef kind = info.target;
  std::string arch;
  if (kind == "cuda")
    arch = CodeGenerator::getNearestCudaArch(info.arch);
  else if (kind == "opencl" || kind == "vulkan")
    arch = info.arch;
  SarekFormat own = getTextFormat(arch);
  if (format == 0)
    format = variant->interpreted ? SAREK_FORMAT_CORE : own;
  bool isOwn = belongsTo(format, own);
  TargetOrError target =
      createTarget(format, isOwn ? arch : "", source->module.cpuArch);
  if (!target)
    return makeError(SAREK_ERROR_ARGUMENT, llvm::toString(target.takeError()));

  // The header's launcher fills in the slots by itself.
  (*target)->device.hasOtherLauncher =
      format == SAREK_FORMAT_OBJECT || format == SAREK_FORMAT_HEADER;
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
  finish(format, remarks, binary);
  return nullptr;
}

} // namespace sarek::engine
