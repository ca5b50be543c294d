// The Vulkan target: SPIR-V, and the shading languages made from it.

#include "VulkanTarget.h"
#include "../Target/Vulkan/SpirV.h"
#include "F64.h"
#include "sarek/Compiler/Target.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Refusal.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Vulkan/Passes.h.inc"

DeviceOptions getDeviceOptions(const VulkanArch &arch) {
  return {.backend = "vulkan",
          .firstSplitAxis = 0,
          .isGpu = true,
          .approximations = arch.has(VulkanFeature::Approx),
          .emulatesWarps = !arch.hasWarps()};
}

void addSpirVPasses(OpPassManager &passes, const std::string &arch) {
  passes.addPass(createConvertSarekToGpuPass());
  passes.addPass(createConvertSarekToSpirVPass({arch}));
}

/// The conversion gives no place to an argument that is neither used nor
/// assumed.
static void dropUnusedSlots(KernelOp kernel, abi::Signature &signature) {
  std::vector<abi::Slot> used;
  std::vector<abi::SlotFact> facts;
  for (auto [i, argument] : llvm::enumerate(kernel.getArguments())) {
    if (argument.use_empty() && !kernel.getArgAttr(i, kAssumedAttribute))
      continue;
    used.push_back(signature.slots[i]);
    if (!signature.facts.empty())
      facts.push_back(signature.facts[i]);
  }
  signature.slots = std::move(used);
  signature.facts = std::move(facts);
}

namespace {
struct VulkanTarget : Target {
  VulkanTarget(VulkanArch arch, ShaderFormat format)
      : arch(arch), format(format) {
    device = getDeviceOptions(arch);
  }

  FailureOr<std::string>
  generate(ModuleOp module,
           MutableArrayRef<abi::Signature> signatures) const override {
    if (format != ShaderFormat::SpirV && signatures.size() > 1)
      return refuse(module.getLoc(), Refusal::Argument)
             << "a GLSL or MSL file holds one kernel, but there are "
             << signatures.size() << "; choose one with --kernel=NAME";
    if (!arch.has(VulkanFeature::Float64) &&
        failed(refuseF64(module, "f64 values need the feature 'float64' "
                                 "(shaderFloat64), which the target lacks")))
      return failure();
    for (auto [kernel, signature] :
         llvm::zip(module.getOps<KernelOp>(), signatures))
      dropUnusedSlots(kernel, signature);
    // A module's kernels would share the constants, and Metal sets no size.
    bool isOpen = format != ShaderFormat::Msl && signatures.size() == 1 &&
                  !signatures.front().block;
    if (isOpen)
      module->setAttr(kOpenBlockAttribute, UnitAttr::get(module.getContext()));
    if (failed(runPasses(module, [&](OpPassManager &passes) {
          addSpirVPasses(passes, arch.str());
        })))
      return failure();
    FailureOr<SpirVWords> words = serializeSpirV(&module.getBody()->front());
    if (failed(words))
      return failure();
    if (isOpen)
      openBlockSize(*words);
    if (format == ShaderFormat::SpirV)
      return std::string(reinterpret_cast<const char *>(words->data()),
                         words->size_in_bytes());
    llvm::Expected<std::string> source =
        format == ShaderFormat::Glsl
            ? translateToGlsl(*words)
            : translateToMsl(*words, signatures.front().entry);
    if (!source)
      return refuse(module.getLoc(), Refusal::Unsupported)
             << toString(source.takeError());
    return std::move(*source);
  }

  VulkanArch arch;
  ShaderFormat format;
};
} // namespace

TargetOrError createVulkanTarget(StringRef name, ShaderFormat format) {
  llvm::Expected<VulkanArch> arch = VulkanArch::parse(name);
  if (!arch)
    return arch.takeError();
  // Metal has none of these, or SPIRV-Cross cannot write them for it.
  if (format == ShaderFormat::Msl)
    for (VulkanFeature feature :
         {VulkanFeature::Float64, VulkanFeature::Int64Atomics,
          VulkanFeature::SharedInt64Atomics, VulkanFeature::FloatAtomicAdd})
      arch->remove(feature);
  return std::make_unique<VulkanTarget>(*arch, format);
}

} // namespace sarek
