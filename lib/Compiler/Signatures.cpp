// Describes kernels to the host.

#include "Signatures.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Proof/Proof.h"

namespace sarek {

static_assert(abi::kDynamic == ShapedType::kDynamic);
static_assert(static_cast<int>(abi::SlotKind::Computed) ==
              static_cast<int>(SlotKind::Computed));
static_assert(static_cast<int>(abi::SiteKind::Depth) ==
              static_cast<int>(FaultKind::Depth));

abi::Signature describeParameters(FunctionOpInterface kernel) {
  abi::Signature signature;
  signature.name = kernel.getName();
  signature.entry = getGpuEntry(signature.name);
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    abi::Parameter &parameter = signature.parameters.emplace_back();
    parameter.type =
        toAbiType(getElementTypeOrSelf(type),
                  kernel.getArgAttr(i, SarekDialect::kUnsigned) != nullptr);
    auto buffer = dyn_cast<MemRefType>(type);
    if (!buffer)
      continue;
    parameter.isBuffer = true;
    parameter.shape = buffer.getShape();
    if (!buffer.getLayout().isIdentity())
      parameter.strides = ArrayRef(buffer.getStridesAndOffset().first).vec();
  }
  return signature;
}

static abi::Site toSite(ArrayAttr site) {
  auto text = [&](unsigned i) { return cast<StringAttr>(site[i]).str(); };
  std::optional<FaultKind> fault = symbolizeFaultKind(text(0));
  return {fault ? static_cast<abi::SiteKind>(*fault) : abi::SiteKind::Print,
          text(1), text(2)};
}

void describeCoreKernel(KernelOp kernel, abi::Signature &signature) {
  signature.slots.clear();
  for (BlockArgument argument : kernel.getArguments()) {
    abi::Slot slot = signature.slots.emplace_back(describeSlot(argument));
    if (slot.kind != abi::SlotKind::Data)
      continue;
    BufferUse use = getBufferUse(argument);
    // What a launch may pass must not depend on what has been optimized away.
    signature.parameters[slot.parameter].read |= use.read;
    signature.parameters[slot.parameter].written |= use.written;
  }
  signature.block = getFixedBlock(kernel);
  if (auto launched = getSizes(kernel, kUserBlockAttribute))
    signature.dispatchBlock = std::exchange(signature.block, launched);
  if (kernel->hasAttr(kRegroupedAttribute))
    signature.dispatchGrid = getSizes(kernel, kGridAttribute);
  else if (auto merged = getSizes(kernel, kMergedAttribute))
    signature.mergedBlocks = *merged;
  signature.splittable = true;
  signature.sharedBytes = getSharedBytes(kernel);
  if (auto sites = kernel->getAttrOfType<ArrayAttr>(SarekDialect::kSites))
    for (ArrayAttr site : sites.getAsRange<ArrayAttr>())
      signature.sites.push_back(toSite(site));
}

void dropUnusedSlots(KernelOp kernel, const DeviceOptions &device,
                     abi::Signature &signature) {
  llvm::BitVector dropped(kernel.getNumArguments());
  for (unsigned i : llvm::reverse(llvm::seq(kernel.getNumArguments()))) {
    Value argument = kernel.getArgument(i);
    bool isHoisted = !device.hasOtherLauncher &&
                     (argument.getType().isF64() ||
                      signature.slots[i].kind == abi::SlotKind::Computed);
    if (!(isHoisted || device.dropsUnusedSlots) || !argument.use_empty() ||
        kernel.getArgAttr(i, kAssumedAttribute))
      continue;
    dropped.set(i);
    signature.slots.erase(signature.slots.begin() + i);
    if (!signature.facts.empty())
      signature.facts.erase(signature.facts.begin() + i);
  }
  // Only a type that cannot lose arguments makes this fail.
  (void)kernel.eraseArguments(dropped);
}

} // namespace sarek
