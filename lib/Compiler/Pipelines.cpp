// The named pipelines.

#include "sarek/Compiler/Pipelines.h"
#include "VulkanTarget.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Fusion/Fusion.h"
#include "sarek/Host/Passes.h"
#include "sarek/Import/Import.h"
#include "sarek/Optimize/Passes.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Cpu/Passes.h.inc"
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Cuda/Passes.h.inc"
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Vulkan/Passes.h.inc"

static void addCleanUp(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

void addCorePasses(OpPassManager &passes, bool checked) {
  addFlatteningPasses(passes, checked);
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createDefineArithmeticPass({checked}));
  addCleanUp(kernel);
  kernel.addPass(createVerifyCoreFormPass());
}

void addDeviceChecks(OpPassManager &passes, const DeviceOptions &device) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createSelectIntrinsicsPass({device.backend}));
  kernel.addPass(
      createSpecializePass({llvm::to_vector(device.block), device.warpSize}));
  kernel.addPass(createCanonicalizerPass());
  kernel.addPass(createCheckWarpsPass());
  kernel.addPass(createExpandCollectivesPass({device.emulatesWarps}));
  kernel.addPass(createSizeArraysPass({device.sharedLimit}));
}

void addPlanningPasses(OpPassManager &passes, const DeviceOptions &device) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createLowerFaultsPass());
  // The expansions have asked for the block's size again.
  kernel.addPass(createSpecializePass({{}, device.warpSize}));
  kernel.addPass(createFoldRangesPass());
  addCleanUp(kernel);
  kernel.addPass(createForwardAccessesPass());
  kernel.addPass(createDropBarriersPass());
}

void addExpansionPasses(OpPassManager &passes, const DeviceOptions &device) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  // The CPU joins threads in its own way, and plain `gpu` IR is for others to
  // optimize.
  bool hasThreads = !device.backend.empty();
  if (hasThreads) {
    kernel.addPass(createCoarsenPass({device.sharedLimit}));
    kernel.addPass(createCSEPass());
    kernel.addPass(createFoldRangesPass({/*unrollAll=*/true}));
  }
  kernel.addPass(createNormalizeLoopsPass({device.isGpu}));
  if (hasThreads) {
    addCleanUp(kernel);
    kernel.addPass(createForwardAccessesPass());
    kernel.addPass(createCSEPass());
    kernel.addPass(createPromoteToRegistersPass());
  }
  if (device.emulatesWarps)
    kernel.addPass(createEmulateWarpsPass());
  // The conversion to SPIR-V expands those that its device lacks.
  kernel.addPass(createExpandMathPass({device.approximations}));
  kernel.addPass(createSplitGridPass({device.firstSplitAxis}));
  addCleanUp(kernel);
  kernel.addPass(createDropNaNGuardsPass());
  if (hasThreads) {
    kernel.addPass(createCombineAccessesPass());
    kernel.addPass(createCSEPass());
  } else {
    kernel.addPass(createStreamStoresPass());
  }
}

void addVectorPasses(OpPassManager &passes, StringRef isa, bool remarks) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createSplitAtBarriersPass());
  addCleanUp(kernel);
  passes.addPass(createConvertSarekToVectorPass({isa.str(), remarks}));
}

void addNVVMPasses(OpPassManager &passes) {
  passes.addPass(createConvertSarekToGpuPass());
  passes.addNestedPass<gpu::GPUModuleOp>(createConvertSarekToNVVMPass());
}

namespace {

struct LoweringOptions : PassPipelineOptions<LoweringOptions> {
  Option<bool> checked{*this, "checked",
                       llvm::cl::desc("Fault on bad indices and divisors")};
  ListOption<int32_t> block{*this, "block",
                            llvm::cl::desc("The block's size in x, y and z")};
  Option<int32_t> warpSize{*this, "warp-size", llvm::cl::init(32),
                           llvm::cl::desc("The threads in a warp, for gpu")};
  Option<std::string> isa{
      *this, "isa", llvm::cl::init("avx2"),
      llvm::cl::desc("For the CPU: avx512, avx2, neon, sse or none")};
  Option<std::string> arch{
      *this, "arch",
      llvm::cl::desc("For SPIR-V: 'vulkan1.2' and the device's features")};
  Option<bool> remarks{*this, "remarks",
                       llvm::cl::desc("For the CPU: say how threads are run")};
};

enum class Goal : uint8_t { Core, Gpu, NVVM, SpirV, Vector, LLVM };

} // namespace

static DeviceOptions getVulkanDevice(StringRef name) {
  // The conversion reports a bad name.
  VulkanArch arch = llvm::expectedToOptional(VulkanArch::parse(name))
                        .value_or(llvm::cantFail(VulkanArch::parse("")));
  return getDeviceOptions(arch);
}

static void addLowering(OpPassManager &passes, const LoweringOptions &options,
                        Goal goal) {
  passes.addPass(createLowerHostPass({"", /*keepKernels=*/true}));
  addCorePasses(passes, options.checked);
  if (goal == Goal::Core)
    return;
  DeviceOptions device = DeviceOptions::forCpu();
  if (goal == Goal::Gpu)
    device = {"", {}, options.warpSize};
  else if (goal == Goal::NVVM)
    device = DeviceOptions::forCuda();
  else if (goal == Goal::SpirV)
    device = getVulkanDevice(options.arch);
  device.block.assign(options.block.begin(), options.block.end());
  addDeviceChecks(passes, device);
  addPlanningPasses(passes, device);
  addExpansionPasses(passes, device);
  if (goal == Goal::Gpu) {
    passes.addPass(createConvertSarekToGpuPass());
    passes.addNestedPass<gpu::GPUModuleOp>(createConvertSarekToMemRefPass());
  } else if (goal == Goal::NVVM) {
    addNVVMPasses(passes);
  } else if (goal == Goal::SpirV) {
    addSpirVPasses(passes, options.arch);
  } else {
    addVectorPasses(passes, options.isa, options.remarks);
    if (goal == Goal::LLVM)
      passes.addPass(createConvertSarekToCpuLLVMPass());
  }
}

void registerPassesAndPipelines() {
  registerSarekTransformsPasses();
  registerSarekFusionPasses();
  registerSarekHostPasses();
  registerSarekImportPasses();
  registerSarekOptimizePasses();
  registerSarekConversionPasses();
  registerSarekCpuPasses();
  registerSarekCudaPasses();
  registerSarekVulkanPasses();
  auto add = [](StringRef name, StringRef description, Goal goal) {
    PassPipelineRegistration<LoweringOptions>(
        name, description,
        [goal](OpPassManager &passes, const LoweringOptions &options) {
          addLowering(passes, options, goal);
        });
  };
  add("sarek-lower-to-core", "Lower kernels to core form", Goal::Core);
  add("sarek-lower-to-gpu", "Lower kernels to the gpu dialect", Goal::Gpu);
  add("sarek-lower-to-nvvm", "Lower kernels to the NVVM dialect", Goal::NVVM);
  add("sarek-lower-to-spirv", "Lower kernels to the SPIR-V dialect, for Vulkan",
      Goal::SpirV);
  add("sarek-lower-to-vector", "Lower kernels to SIMD code for the CPU",
      Goal::Vector);
  add("sarek-lower-to-llvm", "Lower kernels to the LLVM dialect, for the CPU",
      Goal::LLVM);
}

} // namespace sarek
