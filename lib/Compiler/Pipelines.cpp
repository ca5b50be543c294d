// The passes that all targets share, in the order in which they run.

#include "sarek/Compiler/Pipelines.h"
#include "mlir/Transforms/Passes.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Fusion/Fusion.h"
#include "sarek/Host/Passes.h"
#include "sarek/Import/Import.h"
#include "sarek/Optimize/Passes.h"
#include "sarek/Proof/Proof.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {

static void addCleanUp(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

void addCorePasses(OpPassManager &passes, bool checked) {
  addFlatteningPasses(passes, checked);
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createDefineArithmeticPass({checked}));
  kernel.addPass(createKeepLoopsPass());
  addCleanUp(kernel);
  kernel.addPass(createSimplifyTilesPass());
  kernel.addPass(createVerifyCoreFormPass());
}

static ChooseTileGridPassOptions
getTileGridOptions(const DeviceOptions &device) {
  ChooseTileGridPassOptions options = device.tileGrid;
  if (options.fragment == 0 && !device.emulatesWarps)
    options.warpSize = device.warpSize;
  // Drivers for CPUs take quadratic time over straight code, which soon means
  // minutes.
  if (!device.isGpu)
    options.unrollLimit = 700;
  return options;
}

void addDeviceChecks(OpPassManager &passes, const DeviceOptions &device) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createSelectIntrinsicsPass({device.nativeBodies.str()}));
  kernel.addPass(
      createSpecializePass({llvm::to_vector(device.block), device.warpSize}));
  kernel.addPass(createCanonicalizerPass());
  kernel.addPass(createCheckWarpsPass());
  kernel.addPass(createExpandCollectivesPass(
      {device.emulatesWarps, device.multipliesInWarps}));
  kernel.addPass(createSizeArraysPass({device.sharedLimit}));
  if (device.lowerTiles)
    kernel.addPass(createChooseTileGridPass(getTileGridOptions(device)));
}

void addPlanningPasses(OpPassManager &passes, const DeviceOptions &device) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  // The expansions have asked for the block's size again.
  kernel.addPass(createSpecializePass({{}, device.warpSize}));
  kernel.addPass(createFoldRangesPass());
  kernel.addPass(createSplitEdgesPass({device.predictsBranches}));
  kernel.addPass(createLowerFaultsPass({device.predictsBranches}));
  addCleanUp(kernel);
  kernel.addPass(createKeepInRegistersPass({device.lanes != 0}));
  kernel.addPass(createForwardAccessesPass());
  kernel.addPass(createDropBarriersPass());
}

/// These change which thread runs where, and in which order trips are made.
static void addReshapingPasses(OpPassManager &kernel,
                               const DeviceOptions &device) {
  bool isSimd = device.lanes != 0;
  if (isSimd)
    kernel.addPass(createSerializeBlocksPass({device.lanes}));
  kernel.addPass(createRegroupPass({device.lanes}));
  kernel.addPass(createFlattenBranchesPass());
  kernel.addPass(createAlignCountersPass());
  kernel.addPass(createStageRowsPass({isSimd}));
  kernel.addPass(createJamLoopsPass());
  kernel.addPass(createTileLoopsPass({device.sharedLimit, isSimd}));
  kernel.addPass(createGatherAtomicsPass({device.sharedLimit, isSimd}));
  kernel.addPass(createCoarsenPass({device.sharedLimit, isSimd}));
  // The compilers of drivers for CPUs are slow on barriers in branches.
  kernel.addPass(createSplitInteriorPass({isSimd || device.isGpu, isSimd}));
  kernel.addPass(createMarkUnrollingPass({device.lanes}));
  kernel.addPass(createOrderBlocksPass());
  if (device.lowerTiles)
    kernel.addPass(device.lowerTiles(device));
  kernel.addPass(createFoldRangesPass({!isSimd, isSimd}));
  kernel.addPass(createSimplifyIndicesPass());
  if (isSimd)
    kernel.addPass(createNarrowSumsPass());
}

void addExpansionPasses(OpPassManager &passes, const DeviceOptions &device) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  // A C program calls code for the CPU with the user's own grid and block.
  bool reshapes =
      device.coarsens || (device.lanes != 0 && !device.hasOtherLauncher);
  if (reshapes)
    addReshapingPasses(kernel, device);
  else if (device.lowerTiles)
    kernel.addPass(device.lowerTiles(device));
  kernel.addPass(createNormalizeLoopsPass({device.isGpu}));
  if (reshapes) {
    addCleanUp(kernel);
    kernel.addPass(createForwardAccessesPass());
  }
  if (device.coarsens)
    kernel.addPass(createPromoteToRegistersPass());
  if (device.emulatesWarps)
    kernel.addPass(createEmulateWarpsPass());
  // A target that lacks an exact function expands that by itself.
  kernel.addPass(createExpandMathPass({device.approximations}));
  kernel.addPass(createSplitGridPass({device.firstSplitAxis}));
  addCleanUp(kernel);
  kernel.addPass(createDropNaNGuardsPass());
  if (device.coarsens) {
    kernel.addPass(createCombineAccessesPass());
    kernel.addPass(createCSEPass());
  } else {
    kernel.addPass(createStreamStoresPass());
  }
}

static void addPassesToCore(OpPassManager &passes,
                            const LoweringOptions &options) {
  passes.addPass(createLowerHostPass({"", /*keepKernels=*/true}));
  addCorePasses(passes, options.checked);
}

static void addSharedPasses(OpPassManager &passes,
                            const LoweringOptions &options,
                            DeviceOptions device) {
  addPassesToCore(passes, options);
  passes.addNestedPass<KernelOp>(createProvePass());
  device.block.assign(options.block.begin(), options.block.end());
  addDeviceChecks(passes, device);
  addPlanningPasses(passes, device);
  addExpansionPasses(passes, device);
}

/// Plain `gpu` IR is for other compilers to optimize, so it is not coarsened.
static void addPassesToGpu(OpPassManager &passes,
                           const LoweringOptions &options) {
  addSharedPasses(passes, options, {.warpSize = options.warpSize});
  passes.addPass(createConvertSarekToGpuPass());
  passes.addNestedPass<gpu::GPUModuleOp>(createConvertSarekToMemRefPass());
}

void registerPassesAndPipelines() {
  registerSarekTransformsPasses();
  registerSarekFusionPasses();
  registerSarekHostPasses();
  registerSarekImportPasses();
  registerSarekOptimizePasses();
  registerSarekProofPasses();
  registerSarekTilesPasses();
  registerSarekConversionPasses();
  PassPipelineRegistration<LoweringOptions>(
      "sarek-lower-to-core", "Lower kernels to core form", addPassesToCore);
  PassPipelineRegistration<LoweringOptions>(
      "sarek-lower-to-gpu", "Lower kernels to the gpu dialect", addPassesToGpu);
  for (const TargetBackend *backend : getTargetBackends())
    backend->registerPasses(addSharedPasses);
}

} // namespace sarek
