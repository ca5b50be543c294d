// The compiler's back end for CUDA, which makes PTX through LLVM.

#include "PtxBugs.h"
#include "TensorMaps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "sarek/Conversion/CodeGenerator.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Target/Target.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/TargetSelect.h"

namespace sarek {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"

/// Older cards lack the scoped atomics and the warp ops that kernels use.
static constexpr int kOldestVersion = 70;

/// From this one on, cards have `mma.sync` for bf16, and asynchronous copies.
static constexpr int kTensorVersion = 80;

/// Code with `wgmma` runs on no later card.
static constexpr StringLiteral kHopper = "sm_90a", kPlainHopper = "sm_90";

static void initializeLlvm() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

static constexpr InstructionSet kPtx{"nvptx64-nvidia-cuda", initializeLlvm};

/// Gives 90 for "sm_90" or "sm_90a", and 0 for a name of another form.
static int getVersion(StringRef arch) {
  int version = 0;
  return arch.consume_front("sm_") && !arch.consumeInteger(10, version)
             ? version
             : 0;
}

/// A card that is newer than LLVM runs the newest PTX that LLVM knows.
static llvm::Expected<std::string> fitArch(StringRef arch) {
  if (arch == kPlainHopper)
    return kHopper.str();
  int version = 0;
  if (!arch.substr(3).getAsInteger(10, version))
    for (; version >= kOldestVersion; --version)
      if (std::string name = "sm_" + std::to_string(version);
          kPtx.hasProcessor(name))
        return name;
  return arch.str();
}

/// The shared memory that tiles may use on every card that runs this code. It
/// is not the device's own, so that a kernel's sums have one order.
static int64_t getTileMemory(StringRef arch, bool hasOtherLauncher) {
  if (hasOtherLauncher || getVersion(arch) < kTensorVersion)
    return DeviceOptions().sharedLimit;
  return (arch == kHopper ? 227 : 99) << 10;
}

static DeviceOptions getDeviceOptions(StringRef arch, bool hasOtherLauncher) {
  DeviceOptions device{.nativeBodies = "cuda",
                       .firstSplitAxis = 1,
                       .coarsens = true,
                       .isGpu = true,
                       .approximations = true,
                       .argumentLimit = 4 << 10,
                       .hasOtherLauncher = hasOtherLauncher};
  if (getVersion(arch) < kTensorVersion)
    return device;
  bool isHopper = arch == kHopper;
  int64_t memory = getTileMemory(arch, hasOtherLauncher);
  device.tileGrid = {kWarpSize, 16, {"f16", "bf16", "i8"}, isHopper, memory};
  device.hasStages = device.multipliesInWarps = true;
  device.lowerTiles = [=](const DeviceOptions &fitted) {
    return createLowerCudaTilesPass({std::max(memory, fitted.sharedLimit),
                                     isHopper, !hasOtherLauncher,
                                     fitted.multiprocessors});
  };
  return device;
}

static void addNVVMPasses(OpPassManager &passes) {
  passes.addNestedPass<KernelOp>(createRejoinWarpsPass());
  passes.addPass(createConvertSarekToGpuPass());
  passes.addNestedPass<gpu::GPUModuleOp>(createConvertSarekToNVVMPass());
}

/// The passes that simplify addresses keep many KiB for each integer op, and
/// follow its chain of inputs to the start. Returns whether `function` has too
/// many for them.
static bool hasHugeAddresses(llvm::Function &function) {
  constexpr unsigned kManyOps = 10000, kLongChain = 1000;
  unsigned ops = 0, longest = 0;
  llvm::DenseMap<llvm::Value *, unsigned> lengths;
  for (llvm::BasicBlock *block : llvm::ReversePostOrderTraversal(&function))
    for (llvm::Instruction &instruction : *block) {
      if (!instruction.getType()->isIntOrPtrTy())
        continue;
      unsigned length = 1;
      for (llvm::Value *input : instruction.operands())
        length = std::max(length, lengths.lookup(input) + 1);
      lengths[&instruction] = length;
      longest = std::max(longest, length);
      ops += isa<llvm::GetElementPtrInst>(instruction) ||
             instruction.getOpcode() == llvm::Instruction::Add ||
             instruction.getOpcode() == llvm::Instruction::Mul;
    }
  return ops > kManyOps || longest > kLongChain;
}

/// Inline PTX may synchronize, so it must not be copied into branches.
static void markConvergent(llvm::Function &function) {
  function.setConvergent();
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *call = dyn_cast<llvm::CallInst>(&instruction);
        call && call->isInlineAsm())
      call->setConvergent();
}

/// LLVM 22 widens a shift into the sign bit by a signed product, with a factor
/// that is then negative. It does so only if the shift cannot overflow.
static void allowShiftsToOverflow(llvm::Function &function) {
  using namespace llvm::PatternMatch;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (unsigned width = instruction.getType()->getScalarSizeInBits();
        match(&instruction, m_Shl(m_Value(), m_SpecificInt(width - 1))))
      instruction.setHasNoSignedWrap(false);
}

/// ptxas saves registers to fit more threads on a multiprocessor. Whether the
/// grid has too few threads for that to pay.
static bool hasRegistersToSpare(const abi::Signature &signature,
                                int64_t multiprocessors) {
  constexpr double kFewThreads = 512;
  if (!signature.grid || !signature.block)
    return false;
  double threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    threads *= signature.dispatchBlock.value_or(*signature.block)[axis];
    threads *= signature.dispatchGrid.value_or(*signature.grid)[axis];
    threads /= signature.dispatchGrid ? 1 : signature.mergedBlocks[axis];
  }
  return threads <= kFewThreads * static_cast<double>(multiprocessors);
}

/// The barriers of asynchronous copies need PTX 7.1.
static std::unique_ptr<llvm::TargetMachine> createMachine(StringRef arch) {
  return kPtx.createMachine(arch,
                            getVersion(arch) == kTensorVersion ? "+ptx71" : "",
                            llvm::CodeGenOptLevel::Aggressive);
}

/// Only tiles and native bodies can use what plain sm_90 lacks.
static bool mayNeedHopper(Operation *op) {
  auto assembly = dyn_cast<LLVM::InlineAsmOp>(op);
  return assembly && assembly.getHasSideEffects();
}

namespace {
struct CudaTarget : Target {
  CudaTarget(StringRef arch, CodeFormat format)
      : machine(createMachine(arch)),
        plainMachine(arch == kHopper ? createMachine(kPlainHopper) : nullptr),
        format(format) {
    device = getDeviceOptions(arch, /*hasOtherLauncher=*/false);
  }

  void useOtherLauncher() override {
    device =
        getDeviceOptions(machine->getTargetCPU(), /*hasOtherLauncher=*/true);
    plainMachine = nullptr;
  }

  LogicalResult prepare(ModuleOp module, Signatures signatures) const override {
    for (auto [kernel, signature] :
         llvm::zip(module.getOps<KernelOp>(), signatures))
      signature.hasOwnParameters = containsOp(kernel, cuda::isTensorMap);
    if (llvm::any_of(module.getOps<KernelOp>(), isTiled))
      module->setAttr(kTiledAttribute, UnitAttr::get(module.getContext()));
    return success();
  }

  void addPasses(OpPassManager &passes, Signatures) const override {
    addNVVMPasses(passes);
  }

  FailureOr<std::string> emit(ModuleOp module,
                              Signatures signatures) const override {
    Operation *kernels = &module.getBody()->front();
    CodeGenerator generator(plainMachine && !containsOp(kernels, mayNeedHopper)
                                ? *plainMachine
                                : *machine);
    llvm::Module *ir = generator.translate(kernels);
    if (!ir)
      return failure();
    llvm::for_each(ir->getFunctionDefs(), markConvergent);
    for (const abi::Signature &signature : signatures)
      if (llvm::Function *entry = ir->getFunction(signature.entry);
          entry && hasRegistersToSpare(signature, device.multiprocessors))
        entry->addFnAttr("nvvm.minctasm", "1");
    generator.optimize(llvm::OptimizationLevel::O3, /*unrollsPartly=*/true);
    llvm::for_each(ir->getFunctionDefs(), allowShiftsToOverflow);
    // The addresses of tiles are as simple as they can be.
    if (isTiled(module) ||
        llvm::any_of(ir->getFunctionDefs(), hasHugeAddresses))
      for (StringRef pass :
           {"slsr", "nary-reassociate", "load-store-vectorizer"})
        generator.disablePass(pass);
    FailureOr<std::string> code = generator.emit(format, kernels->getLoc());
    if (failed(code) || format == CodeFormat::LlvmIr)
      return code;
    return avoidPtxasBugs(*code);
  }

  std::unique_ptr<llvm::TargetMachine> machine;
  /// Older drivers take plain sm_90, so a kernel gets that if it can.
  std::unique_ptr<llvm::TargetMachine> plainMachine;
  CodeFormat format;
};
} // namespace

template <CodeFormat Format>
static TargetOrError create(StringRef arch) {
  if (arch.empty())
    arch = "sm_75";
  if (getVersion(arch) < kOldestVersion || !kPtx.hasProcessor(arch))
    return llvm::createStringError(
        "unknown or unsupported CUDA architecture '" + arch +
        "'; use sm_70 or a later one, such as sm_90");
  return std::make_unique<CudaTarget>(arch, Format);
}

static void registerPasses(AddSharedPasses addSharedPasses) {
  registerSarekCudaPasses();
  PassPipelineRegistration<LoweringOptions>(
      "sarek-lower-to-nvvm", "Lower kernels to the NVVM dialect",
      [=](OpPassManager &passes, const LoweringOptions &options) {
        addSharedPasses(
            passes, options,
            getDeviceOptions(options.arch, /*hasOtherLauncher=*/true));
        addNVVMPasses(passes);
      });
}

static void registerTranslations(DialectRegistry &registry) {
  registerLlvmTranslations(registry);
  registerGPUDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

static constexpr OutputFormat kFormats[] = {
    {"ptx", "PTX", create<CodeFormat::Assembly>},
    {"llvmir", "LLVM IR: for CUDA if --arch is sm_...",
     create<CodeFormat::LlvmIr>}};

extern constexpr TargetBackend kCudaBackend{
    .name = "cuda",
    .archPrefix = "sm_",
    .createTarget = create<CodeFormat::Assembly>,
    .fitArch = fitArch,
    .formats = kFormats,
    .getProfiles =
        [] {
          return std::vector<BundleProfile>{
              {kHopper.str(),
               [](Operation *op) { return isa<TileMatmulOp>(op); }},
              {"sm_80",
               [](Operation *op) {
                 return isa<TileMatmulOp, WarpMatmulOp>(op);
               }},
              {"sm_70"}};
        },
    .rankProfile = [](StringRef arch) -> llvm::Expected<int> {
      return 2 * getVersion(arch) + (llvm::isDigit(arch.back()) ? 0 : 1);
    },
    .registerPasses = registerPasses,
    .registerDialects =
        [](DialectRegistry &registry) { registry.insert<NVVM::NVVMDialect>(); },
    .registerTranslations = registerTranslations};

} // namespace sarek
