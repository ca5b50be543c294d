// Lowers an instance of a kernel, and compiles its variants.

#include "Instance.h"
#include "CodeCache.h"
#include "Dispatcher.h"
#include "sarek-abi/Text.h"

namespace sarek::engine {

Instance::Instance(Module &module, StringRef name,
                   ArrayRef<const abi::Type *> types)
    : module(module), name(name), types(types) {}

Instance::~Instance() { sarekSignatureFree(checks); }

KernelOp Instance::getOp() const {
  return module.getRoot().lookupSymbol<KernelOp>(name);
}

Error Instance::getCore(const CoreKernel *&core, bool checked) {
  return module.withContext([&](MLIRContext &) {
    std::optional<CoreKernel> &lowered = cores[checked];
    if (!lowered) {
      FailureOr<CoreKernel> made = lowerToCore(getOp(), boundTypes, checked);
      if (failed(made))
        return failure();
      lowered = std::move(*made);
    }
    core = &*lowered;
    return success();
  });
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
  const CoreKernel *core = nullptr;
  if (Error error = getCore(core))
    return error;
  signature = core->signature;
  auto kernel = cast<KernelOp>(core->module.get().getBody()->front());
  for (auto [argument, slot] :
       llvm::zip(kernel.getArguments(), signature.slots))
    roles.push_back(getRole(argument, slot));
  for (unsigned slot : core->sizingSlots)
    roles[slot] = SlotRole::Sizing;
  std::string bytes(reinterpret_cast<const char *>(roles.data()), roles.size());
  abi::Bundle summary{.kernels = {{signature}},
                      .sections = {{"roles", "", bytes}}};
  summary.kernels.front().signature.premise = proof = core->proof;
  writeCache(entry, summary);
  return nullptr;
}

Error Instance::initialize(StringRef sourcesKey) {
  auto readIr = [&](MLIRContext &context) {
    for (const abi::Type *type : types)
      boundTypes.push_back(fromAbiType(type, &context));
    key = getKernelKey(getOp(), types, module.checked);
    return success();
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
  const CoreKernel *core = nullptr;
  if (Error error = getCore(core))
    return error;
  device.block.clear();
  if (auto block = assumptions.block ? assumptions.block : signature.block)
    device.block.assign(block->begin(), block->end());
  return module.withContext(
      [&](MLIRContext &) {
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
