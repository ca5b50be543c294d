// Compiles a kernel for each device, block and kind of arguments that it meets.

#include "sarek/Engine/Kernel.h"
#include "InterpreterDevice.h"
#include "LaunchFacts.h"
#include "NativeCode.h"
#include "sarek-runtime/Checks.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::engine {

struct Kernel::Variant {
  ~Variant() { sarekProgramFree(program); }

  SarekDevice *device;
  SmallVector<int32_t, 3> block;
  SlotFacts facts;
  /// What a program that runs in this process points to.
  std::shared_ptr<void> target;
  SarekProgram *program = nullptr;
};

/// The kernel for one set of type arguments.
struct Kernel::Instance {
  ~Instance() { sarekSignatureFree(signature); }

  TypeArguments types;
  SmallVector<Type> boundTypes;
  CoreKernel core;
  SarekSignature *signature = nullptr;
  std::vector<std::unique_ptr<Variant>> variants;
};

static SarekParameter describe(Type type, bool isUnsigned) {
  auto buffer = dyn_cast<MemRefType>(type);
  SarekParameter parameter{
      nullptr, nullptr, buffer ? static_cast<int32_t>(buffer.getRank()) : -1};
  Type element = getElementTypeOrSelf(type);
  if (auto variable = dyn_cast<VarType>(element))
    parameter.variable = variable.getName().data();
  if (!element.walk([](VarType) { return WalkResult::interrupt(); })
           .wasInterrupted())
    // A type that the compiler has spelled always parses.
    sarekErrorFree(sarekTypeParse(toAbiType(element, isUnsigned)->text.c_str(),
                                  &parameter.type));
  return parameter;
}

Kernel::Kernel(Module &module, KernelOp op)
    : module(module), op(op), name(op.getName()),
      generic(op.getTypeParams().has_value()) {
  for (auto [i, type] : llvm::enumerate(op.getArgumentTypes()))
    parameters.push_back(
        describe(type, op.getArgAttr(i, SarekDialect::kUnsigned) != nullptr));
}

Kernel::~Kernel() = default;

Error Kernel::getInstance(ArrayRef<const abi::Type *> types, Instance *&found) {
  for (const std::unique_ptr<Instance> &instance : instances) {
    if (ArrayRef(instance->types) == types) {
      found = instance.get();
      return nullptr;
    }
  }
  auto instance = std::make_unique<Instance>();
  instance->types.assign(types.begin(), types.end());
  if (Error error = module.withContext([&](MLIRContext &context) {
        for (const abi::Type *type : types)
          instance->boundTypes.push_back(fromAbiType(type, &context));
        FailureOr<CoreKernel> core =
            lowerToCore(op, instance->boundTypes, module.checked);
        if (succeeded(core))
          instance->core = std::move(*core);
        return LogicalResult(core);
      }))
    return error;
  // The compiler reports too much shared memory, with its place in the source.
  abi::Signature checks = instance->core.signature;
  checks.sharedBytes = 0;
  if (Error error = sarekSignatureParse(abi::toJson(checks).c_str(),
                                        &instance->signature))
    return error;
  found = instances.emplace_back(std::move(instance)).get();
  return nullptr;
}

Error Kernel::getCore(ArrayRef<const abi::Type *> types,
                      const CoreKernel *&core) {
  std::scoped_lock lock(mutex);
  Instance *instance = nullptr;
  if (Error error = getInstance(types, instance))
    return error;
  core = &instance->core;
  return nullptr;
}

Error Kernel::load(const Instance &instance, Variant &variant) {
  const SarekDeviceInfo &info = *sarekDeviceInfo(variant.device);
  StringRef backend = info.backend;
  auto fit = [&](DeviceOptions options) {
    options.block = variant.block;
    options.isGpu = !info.is_cpu;
    options.warpSize = info.warp_size;
    options.sharedLimit = info.shared_mem_per_block;
    return options;
  };
  Specialization wanted{&instance.core, variant.facts};
  auto loadProgram = [&](const abi::Signature &signature, StringRef code) {
    void *pointer = variant.target.get();
    if (pointer)
      code = {reinterpret_cast<const char *>(&pointer), sizeof pointer};
    return sarekProgramLoad(variant.device, abi::toJson(signature).c_str(),
                            code.data(), code.size(), &variant.program);
  };

  if (backend == kInterpreterBackend) {
    if (Error error = module.withContext(
            [&](MLIRContext &) { return checkForDevice(wanted, fit({})); }))
      return error;
    auto kernel = std::make_shared<InterpretedKernel>(
        module, op, instance.boundTypes, instance.core.signature);
    variant.target = kernel;
    return loadProgram(kernel->signature, {});
  }

  bool isNative = backend == "cpu";
  TargetOrError target = createDeviceTarget(
      backend, isNative ? StringRef(module.cpuArch) : StringRef(info.arch));
  if (!target)
    return makeError(SAREK_ERROR_UNSUPPORTED, toString(target.takeError()));
  (*target)->device = fit((*target)->device);
  FailureOr<Binary> binary;
  if (Error error = module.withContext([&](MLIRContext &) {
        binary = compile(wanted, **target);
        return LogicalResult(binary);
      }))
    return error;
  const abi::Signature &signature = binary->signatures.front();
  if (isNative) {
    auto loaded = loadNativeCode(binary->code, signature.entry);
    if (!loaded)
      return makeError(SAREK_ERROR_INTERNAL, toString(loaded.takeError()));
    variant.target = *loaded;
  }
  return loadProgram(signature, binary->code);
}

Error Kernel::prepare(SarekDevice *device, SarekLaunchSize &size,
                      ArrayRef<SarekArgument> arguments,
                      SarekProgram *&program) {
  TypeArguments types;
  if (Error error =
          generic ? inferTypeArguments(op, arguments, types) : nullptr)
    return error;
  std::scoped_lock lock(mutex);
  Instance *instance = nullptr;
  if (Error error = getInstance(types, instance))
    return error;
  if (Error error = sarekCheckLaunch(instance->signature, device, &size,
                                     arguments.data(), arguments.size()))
    return error;

  SmallVector<int32_t, 3> block(std::begin(size.block), std::end(size.block));
  SlotFacts facts =
      findFacts(instance->core, arguments, !sarekDeviceInfo(device)->is_cpu);
  auto found = llvm::find_if(instance->variants, [&](const auto &variant) {
    return variant->device == device && variant->block == block &&
           variant->facts == facts;
  });
  if (found != instance->variants.end()) {
    program = (*found)->program;
    return nullptr;
  }
  std::unique_ptr<Variant> variant(new Variant{device, block, facts});
  if (Error error = load(*instance, *variant))
    return error;
  program = instance->variants.emplace_back(std::move(variant))->program;
  return nullptr;
}

} // namespace sarek::engine
