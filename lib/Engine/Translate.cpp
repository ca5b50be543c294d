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

static llvm::Expected<CodeGenerator>
chooseGenerator(const SarekTranslation &translation, StringRef cpuArch) {
  StringRef arch = translation.arch ? translation.arch : "";
  if (translation.format == SAREK_FORMAT_PTX)
    return CodeGenerator::forCuda(arch.empty() ? "sm_75" : arch);
  if (translation.format == SAREK_FORMAT_LLVM_IR && arch.starts_with("sm_"))
    return CodeGenerator::forCuda(arch);
  if (arch.empty())
    arch = cpuArch.empty() ? "native" : cpuArch;
  return CodeGenerator::forCpu(arch);
}

static CodeFormat toCodeFormat(SarekFormat format) {
  if (format == SAREK_FORMAT_LLVM_IR)
    return CodeFormat::LlvmIr;
  return format == SAREK_FORMAT_OBJECT ? CodeFormat::Object
                                       : CodeFormat::Assembly;
}

Error Module::translate(const SarekTranslation &translation, Binary &binary) {
  if (translation.format < SAREK_FORMAT_PTX ||
      translation.format > SAREK_FORMAT_ASSEMBLY)
    return makeError(SAREK_ERROR_ARGUMENT,
                     "the translation has no valid format");
  llvm::Expected<CodeGenerator> generator =
      chooseGenerator(translation, cpuArch);
  if (!generator)
    return makeError(SAREK_ERROR_ARGUMENT,
                     llvm::toString(generator.takeError()));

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

  DeviceOptions device;
  if (generator->isCuda())
    device.backend = "cuda";
  else
    device.sharedLimit = kCpuSharedLimit;
  if (llvm::any_of(translation.block, [](int32_t size) { return size != 0; }))
    device.block.assign(std::begin(translation.block),
                        std::end(translation.block));
  return withContext([&](MLIRContext &) {
    FailureOr<Binary> compiled = compile(specializations, device, *generator,
                                         toCodeFormat(translation.format));
    if (succeeded(compiled))
      binary = std::move(*compiled);
    return LogicalResult(compiled);
  });
}

} // namespace sarek::engine
