// The compiler's back end for Vulkan, which makes SPIR-V, and from that the
// shading languages.

#include "SpirV.h"
#include "VulkanArch.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Target/Target.h"

namespace sarek {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"

static ChooseTileGridPassOptions describeMatrices(const VulkanArch &arch) {
  using enum VulkanFeature;
  ChooseTileGridPassOptions matrices;
  if (arch.has(Matrix16F16) ||
      (arch.has(Matrix8F16) && !arch.has(Matrix16BF16)))
    matrices.types.push_back("f16");
  if (arch.has(Matrix16BF16))
    matrices.types.push_back("bf16");
  if (!matrices.types.empty()) {
    matrices.warpSize = arch.subgroupSize;
    matrices.fragment =
        arch.has(Matrix16F16) || arch.has(Matrix16BF16) ? 16 : 8;
  }
  return matrices;
}

static DeviceOptions getDeviceOptions(const VulkanArch &arch) {
  return {.nativeBodies = "vulkan",
          .firstSplitAxis = 0,
          .coarsens = true,
          .isGpu = true,
          .approximations = arch.has(VulkanFeature::Approx),
          .emulatesWarps = !arch.hasWarps(),
          .dropsUnusedSlots = true,
          .tileGrid = describeMatrices(arch),
          .lowerTiles = [](const DeviceOptions &device) {
            return createLowerVulkanTilesPass(
                {device.sharedLimit, device.isGpu});
          }};
}

static void addSpirVPasses(OpPassManager &passes, const std::string &arch) {
  passes.addPass(createConvertSarekToGpuPass());
  passes.addPass(createConvertSarekToSpirVPass({arch}));
}

namespace {
enum class ShaderFormat : uint8_t { SpirV, Glsl, Msl };

struct VulkanTarget : Target {
  VulkanTarget(VulkanArch arch, ShaderFormat format)
      : arch(arch), format(format) {
    device = getDeviceOptions(arch);
    if (!arch.has(VulkanFeature::Float64))
      f64Refusal = "f64 values need the feature 'float64' (shaderFloat64), "
                   "which the target lacks";
  }

  /// Whether specialization constants give the block's size. A module's kernels
  /// would share them, and Metal sets no size.
  bool hasOpenBlock(Signatures signatures) const {
    return format != ShaderFormat::Msl && signatures.size() == 1 &&
           !signatures.front().block;
  }

  LogicalResult prepare(ModuleOp module, Signatures signatures) const override {
    if (format != ShaderFormat::SpirV && signatures.size() > 1)
      return refuse(module.getLoc(), Refusal::Argument)
             << "a GLSL or MSL file holds one kernel, but there are "
             << signatures.size() << "; choose one with --kernel=NAME";
    if (hasOpenBlock(signatures))
      module->setAttr(kOpenBlockAttribute, UnitAttr::get(module.getContext()));
    return success();
  }

  void addPasses(OpPassManager &passes, Signatures) const override {
    addSpirVPasses(passes, arch.str());
  }

  FailureOr<std::string> emit(ModuleOp module,
                              Signatures signatures) const override {
    FailureOr<SpirVWords> words = serializeSpirV(&module.getBody()->front());
    if (failed(words))
      return failure();
    if (hasOpenBlock(signatures))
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

template <ShaderFormat Format>
static TargetOrError create(StringRef name) {
  llvm::Expected<VulkanArch> arch = VulkanArch::parse(name);
  if (!arch)
    return arch.takeError();
  // Metal has none of these, or SPIRV-Cross cannot write them for it.
  if (Format == ShaderFormat::Msl)
    for (VulkanFeature feature :
         {VulkanFeature::Float64, VulkanFeature::Int64Atomics,
          VulkanFeature::SharedInt64Atomics, VulkanFeature::FloatAtomicAdd})
      arch->remove(feature);
  // SPIRV-Cross cannot write these for either language.
  if (Format != ShaderFormat::SpirV)
    for (VulkanFeature feature :
         {VulkanFeature::Matrix8F16, VulkanFeature::Matrix16F16,
          VulkanFeature::Matrix16BF16})
      arch->remove(feature);
  return std::make_unique<VulkanTarget>(*arch, Format);
}

static std::vector<BundleProfile> getProfiles() {
  const std::string usual =
      "vulkan1.2+float64+int64+int16+int8+storage8+storage16+int64_atomics"
      "+shared_int64_atomics+subgroup_vote+subgroup_ballot+subgroup_shuffle"
      "+rte32+inf_nan32+inf_nan64";
  // AMD's drivers can keep f32 denormals, but cannot set how f64 alone rounds.
  const std::string amd = usual + "+denorm32";
  const std::string matrices = usual + "+rte64+fused_fma+float16+matrix16_f16";
  auto multiplies = [](Operation *op) {
    auto product = dyn_cast<TileMatmulOp>(op);
    return product && isa<Float16Type, BFloat16Type>(
                          product.getLhs().getType().getElement());
  };
  return {{matrices + "+matrix16_bf16+subgroup=32", multiplies},
          {matrices + "+subgroup=32", multiplies},
          {amd + "+fused_fma+subgroup=32"},
          {usual + "+rte64+fused_fma+subgroup=32"},
          {amd + "+subgroup=32"},
          {amd + "+subgroup=64", synchronizesWarp},
          {usual + "+rte64+lavapipe+subgroup=8"},
          {"vulkan1.2+int64"}};
}

static void registerPasses(AddSharedPasses addSharedPasses) {
  registerSarekVulkanPasses();
  PassPipelineRegistration<LoweringOptions>(
      "sarek-lower-to-spirv", "Lower kernels to the SPIR-V dialect, for Vulkan",
      [=](OpPassManager &passes, const LoweringOptions &options) {
        // The conversion reports a bad name.
        VulkanArch arch = expectedToOptional(VulkanArch::parse(options.arch))
                              .value_or(cantFail(VulkanArch::parse("")));
        addSharedPasses(passes, options, getDeviceOptions(arch));
        addSpirVPasses(passes, options.arch);
      });
}

static constexpr OutputFormat kFormats[] = {
    {"glsl", "GLSL for Vulkan", create<ShaderFormat::Glsl>},
    {"spirv", "a SPIR-V module for Vulkan", create<ShaderFormat::SpirV>,
     "a SPIR-V module"},
    {"msl", "Metal Shading Language", create<ShaderFormat::Msl>, nullptr,
     /*isForOtherDevices=*/true}};

extern constexpr TargetBackend kVulkanBackend{
    .name = "vulkan",
    .archPrefix = "vulkan",
    .createTarget = create<ShaderFormat::SpirV>,
    .formats = kFormats,
    .getProfiles = getProfiles,
    .registerPasses = registerPasses,
    .registerDialects = [](DialectRegistry &registry) {
      registry.insert<spirv::SPIRVDialect>();
    }};

} // namespace sarek
