// Compiles a kernel for a target.

#include "sarek/Compiler/Compiler.h"
#include "F64.h"
#include "Signatures.h"
#include "mlir/Transforms/Passes.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Optimize/Passes.h"
#include "sarek/Transforms/Passes.h"
#include "sarek/Transforms/RunPasses.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace sarek {

OwningOpRef<ModuleOp> isolate(KernelOp kernel) {
  auto source = cast<ModuleOp>(kernel->getParentOp());
  OwningOpRef<ModuleOp> module = ModuleOp::create(kernel.getLoc());
  SymbolTable symbols(source);
  for (Operation &op : *source.getBody())
    if (isa<ConstOp, memref::GlobalOp>(op))
      module->push_back(op.clone());
  for (FunctionOpInterface function : getReachableFunctions({kernel}, symbols))
    module->push_back(function->clone());
  return module;
}

FailureOr<CoreKernel> lowerToCore(KernelOp original,
                                  ArrayRef<Type> typeArguments, bool checked) {
  CoreKernel core{isolate(original)};
  KernelOp kernel = *core.module->getOps<KernelOp>().begin();
  if (hasSlots(kernel))
    return emitError(kernel.getLoc(), "kernel '")
           << kernel.getName()
           << "' has been lowered already; give it as it was written";
  if ((kernel.getTypeParams() || !typeArguments.empty()) &&
      failed(instantiateKernel(kernel, typeArguments)))
    return failure();
  // Only a launch can vouch for these.
  for (NamedAttribute attribute :
       llvm::to_vector(kernel->getDiscardableAttrs()))
    if (isLaunchAttribute(kernel, attribute))
      kernel->removeAttr(attribute.getName());
  core.signature = describeParameters(kernel);
  if (failed(runPasses(*core.module, [&](OpPassManager &passes) {
        addCorePasses(passes, checked);
      })))
    return failure();
  for (Operation &op : llvm::make_early_inc_range(*core.module->getBody()))
    if (&op != kernel)
      op.erase();
  describeCoreKernel(kernel, core.signature);
  core.sizingSlots = getSizingArguments(kernel);
  core.proof = deriveProof(kernel, kWarpSize);
  return core;
}

/// Gives one argument its value, if that is known. Returns whether it is used.
static bool applyValue(KernelOp kernel, ArrayRef<SlotFact> facts,
                       unsigned slot) {
  Value argument = kernel.getArgument(slot);
  if (slot >= facts.size() || !facts[slot].value || argument.use_empty())
    return false;
  Emitter b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  Type bits = b.getIntegerType(getBitWidth(argument.getType()));
  argument.replaceAllUsesWith(
      b.bitcast(b.constant(bits, *facts[slot].value), argument.getType()));
  return true;
}

/// The bytes of an array, if the facts give its sizes and show it to be dense.
static std::optional<int64_t> findDenseBytes(const Specialization &wanted,
                                             uint32_t position) {
  const abi::Signature &signature = wanted.kernel->signature;
  const abi::Parameter &parameter = signature.parameters[position];
  std::vector<int64_t> shape = parameter.shape;
  std::vector<int64_t> strides =
      parameter.strides.value_or(std::vector<int64_t>());
  for (auto [slot, fact] : llvm::zip(signature.slots, wanted.facts)) {
    if (slot.parameter != position || !fact.value)
      continue;
    if (slot.kind == abi::SlotKind::Size)
      shape[slot.detail] = *fact.value;
    else if (slot.kind == abi::SlotKind::Stride && parameter.strides)
      strides[slot.detail] = *fact.value;
  }
  if (llvm::any_of(shape, [](int64_t size) { return size < 1; }))
    return std::nullopt;
  // From the smallest stride up, each axis must step over all before it.
  SmallVector<size_t> axes = llvm::to_vector(llvm::seq(shape.size()));
  if (parameter.strides)
    std::ranges::sort(axes, {}, [&](size_t axis) { return strides[axis]; });
  int64_t count = 1;
  for (size_t axis : axes)
    if ((parameter.strides && shape[axis] > 1 && strides[axis] != count) ||
        llvm::MulOverflow(count, shape[axis], count))
      return std::nullopt;
  return llvm::checkedMul(count, parameter.type->size);
}

static void describeLaunch(KernelOp kernel, const Specialization &wanted) {
  Builder b(kernel);
  for (auto [i, fact] : llvm::enumerate(wanted.facts)) {
    if (fact.noAlias)
      kernel.setArgAttr(i, SarekDialect::kNoAlias, b.getUnitAttr());
    if (fact.alignment != 0)
      kernel.setArgAttr(i, SarekDialect::kAlign,
                        b.getI64IntegerAttr(fact.alignment));
    if (fact.small)
      kernel.setArgAttr(i, kSmallAttribute, b.getUnitAttr());
    if (const abi::Slot &slot = wanted.kernel->signature.slots[i];
        fact.small && slot.kind == abi::SlotKind::Data)
      if (std::optional<int64_t> bytes = findDenseBytes(wanted, slot.parameter))
        kernel.setArgAttr(i, kElementsAttribute,
                          b.getI64IntegerAttr(
                              *bytes / getElementBytes(kernel.getArgument(i))));
    if (fact != SlotFact())
      kernel.setArgAttr(i, kAssumedAttribute, b.getUnitAttr());
  }
  if (wanted.grid && !llvm::is_contained(*wanted.grid, 0))
    kernel->setAttr(kGridAttribute, b.getDenseI32ArrayAttr(*wanted.grid));
  if (wanted.plan != Plan())
    kernel->setAttr(kPlanAttribute, b.getStringAttr(wanted.plan.str()));
  if (wanted.remarks)
    kernel->setAttr(kRemarksAttribute, b.getUnitAttr());
}

/// Copies the kernels into one module, and fits them to the device. The checks
/// see only the values that size arrays, so that whether a kernel is accepted
/// does not depend on how far it is specialized.
static OwningOpRef<ModuleOp> gather(ArrayRef<Specialization> kernels,
                                    const DeviceOptions &device) {
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(kernels.front().kernel->module.get().getLoc());
  for (const Specialization &each : kernels) {
    module->push_back(each.kernel->module.get().getBody()->front().clone());
    auto kernel = cast<KernelOp>(module->getBody()->back());
    applyClaims(kernel, each.proved.empty() ? findProved(each.kernel->proof)
                                            : each.proved);
    for (unsigned slot : each.kernel->sizingSlots)
      applyValue(kernel, each.facts, slot);
  }
  if (failed(runPasses(*module, [&](OpPassManager &passes) {
        addDeviceChecks(passes, device);
      })))
    return nullptr;

  bool hasNewValues = false;
  for (auto [kernel, each] : llvm::zip(module->getOps<KernelOp>(), kernels)) {
    describeLaunch(kernel, each);
    for (unsigned slot = 0; slot < each.facts.size(); ++slot)
      hasNewValues |= applyValue(kernel, each.facts, slot);
  }
  if (hasNewValues && failed(runPasses(*module, [](OpPassManager &passes) {
        passes.addNestedPass<KernelOp>(createCanonicalizerPass());
      })))
    return nullptr;
  return module;
}

LogicalResult checkForDevice(Specialization kernel,
                             const DeviceOptions &device) {
  return success(static_cast<bool>(gather(kernel, device)));
}

/// Gathers the kernels, and takes them as far as no plan is needed.
static OwningOpRef<ModuleOp>
prepare(ArrayRef<Specialization> kernels, const DeviceOptions &device,
        SmallVectorImpl<abi::Prologue> &prologues) {
  OwningOpRef<ModuleOp> module = gather(kernels, device);
  if (!module || failed(runPasses(*module, [&](OpPassManager &passes) {
        addPlanningPasses(passes, device);
        passes.addPass(createHoistF64Pass(device, prologues));
      })))
    return nullptr;
  return module;
}

SmallVector<Plan> proposePlans(Specialization kernel,
                               const DeviceOptions &device) {
  // A driver that runs on the CPU joins threads by itself.
  if (device.coarsens && !device.isGpu)
    return {Plan()};
  kernel.remarks = false;
  // What is wrong with the kernel is for `compile` to report.
  ScopedDiagnosticHandler quiet(kernel.kernel->module.get().getContext(),
                                [](Diagnostic &) { return success(); });
  SmallVector<abi::Prologue, 1> prologues;
  OwningOpRef<ModuleOp> module = prepare(kernel, device, prologues);
  if (!module)
    return {Plan()};
  auto planned = cast<KernelOp>(module->getBody()->front());
  if (isTiled(planned))
    return rankTilePlans(planned, device.hasStages);
  return !device.coarsens ? rankCpuPlans(planned, device.lanes)
                          : rankGpuPlans(planned, device.multiprocessors,
                                         device.sharedLimit);
}

FailureOr<Binary> compile(ArrayRef<Specialization> kernels,
                          const Target &target) {
  SmallVector<abi::Prologue, 1> prologues;
  OwningOpRef<ModuleOp> module = prepare(kernels, target.device, prologues);
  if (!module || failed(runPasses(*module, [&](OpPassManager &passes) {
        addExpansionPasses(passes, target.device);
      })))
    return failure();

  Binary binary;
  for (auto [kernel, source, prologue] :
       llvm::zip(module->getOps<KernelOp>(), kernels, prologues)) {
    abi::Signature &signature =
        binary.signatures.emplace_back(source.kernel->signature);
    describeCoreKernel(kernel, signature);
    signature.grid = source.grid;
    signature.facts = source.facts;
    if (!signature.facts.empty())
      signature.facts.resize(signature.slots.size());
    signature.prologue = std::move(prologue);
    signature.premise = getPremise(source.kernel->proof, source.proved);
    dropUnusedSlots(kernel, target.device, signature);
    if (source.remarks)
      explainF64(kernel);
  }
  if (failed(target.prepare(*module, binary.signatures)) ||
      (target.f64Refusal && failed(refuseF64(*module, *target.f64Refusal))) ||
      failed(runPasses(*module, [&](OpPassManager &passes) {
        target.addPasses(passes, binary.signatures);
      })))
    return failure();
  FailureOr<std::string> code = target.emit(*module, binary.signatures);
  if (failed(code))
    return failure();
  binary.code = std::move(*code);
  return binary;
}

} // namespace sarek
