// Lowers an instance of a kernel, and compiles its variants.

#include "Instance.h"
#include "CodeCache.h"
#include "Compiler/Signatures.h"
#include "Dispatcher.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "sarek-abi/Text.h"

namespace sarek::engine {

Instance::Instance(Module &module, StringRef name,
                   ArrayRef<const abi::Type *> types)
    : module(module), name(name), types(types) {}

Instance::~Instance() { sarekSignatureFree(checks); }

KernelOp Instance::getOp() const {
  return module.getRoot().lookupSymbol<KernelOp>(name);
}

static SmallVector<Type> bindTypes(ArrayRef<const abi::Type *> types,
                                   MLIRContext &context) {
  return llvm::map_to_vector(types, [&](const abi::Type *type) {
    return fromAbiType(type, &context);
  });
}

const CoreKernel *Instance::getCore(bool checked) {
  std::string entry = key + (checked ? "+" : "-");
  auto found = module.cores.find(entry);
  if (found != module.cores.end())
    return &found->second;
  FailureOr<CoreKernel> made =
      lowerToCore(getOp(), bindTypes(types, *module.context), checked);
  if (failed(made))
    return nullptr;
  return &(module.cores[entry] = std::move(*made));
}

std::unique_ptr<Instance> Instance::copyInto(Module &other) const {
  auto made = std::make_unique<Instance>(other, name, types);
  made->key = key;
  made->signature = signature;
  return made;
}

static SlotRole getRole(BlockArgument argument, const abi::Slot &slot) {
  if (argument.use_empty() || slot.kind > abi::SlotKind::Stride)
    return SlotRole::Ignored;
  if (slot.kind == abi::SlotKind::Data)
    return SlotRole::Array;
  if (slot.kind == abi::SlotKind::Scalar)
    // Knowing a float gains little.
    return argument.getType().isInteger() ? SlotRole::Scalar
                                          : SlotRole::Ignored;
  return slot.kind == abi::SlotKind::Size ? SlotRole::Size : SlotRole::Stride;
}

Error Instance::summarize() {
  std::string entry = key + "slots";
  if (std::optional<abi::Bundle> cached = readCache(entry)) {
    signature = std::move(cached->kernels.at(0).signature);
    proof = std::exchange(signature.premise, {});
    for (char role : cached->sections.at(0).bytes)
      roles.push_back(static_cast<SlotRole>(role));
    return nullptr;
  }
  auto readCore = [&](MLIRContext &) {
    const CoreKernel *core = getCore();
    if (!core)
      return failure();
    signature = core->signature;
    proof = core->proof;
    auto kernel = cast<KernelOp>(core->module.get().getBody()->front());
    for (auto [argument, slot] :
         llvm::zip(kernel.getArguments(), signature.slots))
      roles.push_back(getRole(argument, slot));
    for (unsigned slot : core->sizingSlots)
      roles[slot] = SlotRole::Sizing;
    return success();
  };
  if (Error error = module.withContext(readCore))
    return error;
  std::string bytes(reinterpret_cast<const char *>(roles.data()), roles.size());
  abi::Bundle summary{.kernels = {{signature}},
                      .sections = {{"roles", "", bytes}}};
  summary.kernels.front().signature.premise = proof;
  writeCache(entry, summary);
  return nullptr;
}

Error Instance::initialize(StringRef sourcesKey) {
  auto readIr = [&](MLIRContext &context) {
    boundTypes = bindTypes(types, context);
    key = getKernelKey(getOp(), types, module.checked);
    llvm::raw_string_ostream out(snapshot);
    return writeBytecodeToFile(isolate(getOp()).get(), out);
  };
  if (!sourcesKey.empty() && types.empty())
    key = abi::concat(sourcesKey.str(), name.size(), ' ', name);
  else if (Error error = module.withContext(readIr))
    return error;
  if (Error error = summarize())
    return error;
  description.add(signature);
  // The compiler reports too much shared memory, with its place in the source.
  abi::Signature lenient = signature;
  lenient.sharedBytes = 0;
  return sarekSignatureParse(abi::toJson(lenient).c_str(), &checks);
}

Error Instance::withCore(const Assumptions &assumptions, DeviceOptions &device,
                         function_ref<LogicalResult(Specialization)> work,
                         Remarks *remarks) {
  device.block.clear();
  if (auto block = assumptions.block ? assumptions.block : signature.block)
    device.block.assign(block->begin(), block->end());
  return module.withContext(
      [&](MLIRContext &) {
        const CoreKernel *core = getCore();
        if (!core)
          return failure();
        return work(
            {core, assumptions.facts, assumptions.grid, assumptions.proved});
      },
      remarks);
}

Error Instance::compile(const Assumptions &assumptions, const Plan &plan,
                        Target &target, Binary &binary, Remarks *remarks) {
  auto work = [&](Specialization wanted) {
    wanted.plan = plan;
    wanted.remarks = remarks != nullptr;
    FailureOr<Binary> made = sarek::compile(wanted, target);
    if (succeeded(made))
      binary = std::move(*made);
    return LogicalResult(made);
  };
  return withCore(assumptions, target.device, work, remarks);
}

Error Instance::proposePlans(const Assumptions &assumptions,
                             DeviceOptions device, SmallVector<Plan> &plans) {
  if (module.forcedPlan || !(assumptions.block || signature.block)) {
    plans = {module.forcedPlan.value_or(Plan())};
    return nullptr;
  }
  return withCore(assumptions, device, [&](Specialization wanted) {
    plans = sarek::proposePlans(wanted, device);
    return success();
  });
}

Error Instance::check(const Assumptions &assumptions, DeviceOptions device) {
  return withCore(assumptions, device, [&](Specialization wanted) {
    return checkForDevice(wanted, device);
  });
}

Dispatcher &Instance::getDispatcher(SarekDevice *device) {
  auto isFor = [&](const Dispatcher &each) {
    return each.getDevice() == device;
  };
  if (Dispatcher *found = dispatchers.find(isFor))
    return *found;
  std::scoped_lock lock(dispatchersMutex);
  if (Dispatcher *found = dispatchers.find(isFor))
    return *found;
  return *dispatchers.append(std::make_unique<Dispatcher>(*this, device));
}

} // namespace sarek::engine
