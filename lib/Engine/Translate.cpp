// Compiles a module's kernels for use elsewhere.

#include "sarek/Engine/Kernel.h"

namespace sarek::engine {

static Error fixValues(const CoreKernel &core, ArrayRef<SarekFixedValue> values,
                       SmallVectorImpl<SlotFact> &facts) {
  const abi::Signature &signature = core.signature;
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
    if (parameter.isBuffer || parameter.type->kind > abi::TypeKind::U64)
      return refuse("is not an integer, so it cannot be given a value");
    auto bits = static_cast<unsigned>(8 * parameter.type->size);
    if (!llvm::isIntN(bits, value) && !llvm::isUIntN(bits, value))
      return refuse("is " + parameter.type->text + ", which cannot hold " +
                    Twine(value));
    for (auto [slot, fact] : llvm::zip(signature.slots, facts))
      if (slot.parameter == position)
        fact.value = value;
  }
  return nullptr;
}

static TargetOrError createTarget(const SarekTranslation &translation,
                                  StringRef cpuArch) {
  StringRef arch = translation.arch ? translation.arch : "";
  StringRef cpu = arch.empty() ? cpuArch : arch;
  switch (translation.format) {
  case SAREK_FORMAT_PTX:
    return createCudaTarget(arch, CodeFormat::Assembly);
  case SAREK_FORMAT_LLVM_IR:
    return arch.starts_with("sm_") ? createCudaTarget(arch, CodeFormat::LlvmIr)
                                   : createCpuTarget(cpu, CodeFormat::LlvmIr);
  case SAREK_FORMAT_OBJECT:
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
  }
  return llvm::createStringError("the translation has no valid format");
}

Error Module::translate(const SarekTranslation &translation, Binary &binary) {
  TargetOrError target = createTarget(translation, cpuArch);
  if (!target)
    return makeError(SAREK_ERROR_ARGUMENT, llvm::toString(target.takeError()));

  SmallVector<Kernel *> chosen;
  if (translation.kernel || kernels.empty()) {
    if (Error error = findKernel(translation.kernel, chosen.emplace_back()))
      return error;
  } else {
    for (const std::unique_ptr<Kernel> &kernel : kernels)
      chosen.push_back(kernel.get());
  }

  ArrayRef types(reinterpret_cast<const abi::Type *const *>(translation.types),
                 translation.type_count);
  SmallVector<SmallVector<SlotFact>> facts(chosen.size());
  SmallVector<Specialization> specializations;
  for (auto [kernel, known] : llvm::zip(chosen, facts)) {
    const CoreKernel *core = nullptr;
    // Type arguments are for the generic ones among several kernels.
    bool takesTypes = chosen.size() == 1 || kernel->isGeneric();
    if (Error error =
            kernel->getCore(takesTypes ? types : types.take_front(0), core))
      return error;
    if (Error error = fixValues(
            *core, {translation.values, translation.value_count}, known))
      return error;
    specializations.push_back({core, known});
  }

  if (llvm::any_of(translation.block, [](int32_t size) { return size != 0; }))
    (*target)->device.block.assign(std::begin(translation.block),
                                   std::end(translation.block));
  return withContext([&](MLIRContext &) {
    FailureOr<Binary> compiled = compile(specializations, **target);
    if (succeeded(compiled))
      binary = std::move(*compiled);
    return LogicalResult(compiled);
  });
}

} // namespace sarek::engine
