// The compiler's back end for the CPU, which makes native code through LLVM.

#include "CHeader.h"
#include "Gang.h"
#include "LargeFunctions.h"
#include "Passes.h"
#include "RangeInstructions.h"
#include "X86Bugs.h"
#include "mlir/Transforms/Passes.h"
#include "sarek/Conversion/CodeGenerator.h"
#include "sarek/Target/Target.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace sarek {

using Machine = std::unique_ptr<llvm::TargetMachine>;

static void initializeLlvm() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

static constexpr InstructionSet kX86{"x86_64-unknown-linux-gnu",
                                     initializeLlvm};
static constexpr InstructionSet kArm{"aarch64-unknown-linux-gnu",
                                     initializeLlvm};

static bool isNative(StringRef arch) {
  return arch.empty() || arch == "native";
}

/// `arch` is "native", or LLVM's name of an x86-64 or AArch64 CPU.
static llvm::Expected<Machine> createMachine(StringRef arch) {
  constexpr auto kLevel = llvm::CodeGenOptLevel::Default;
  if (isNative(arch)) {
    llvm::SubtargetFeatures features;
    for (const auto &[name, present] : llvm::sys::getHostCPUFeatures())
      features.AddFeature(name, present);
    return InstructionSet{llvm::sys::getProcessTriple(), initializeLlvm}
        .createMachine(llvm::sys::getHostCPUName(), features.getString(),
                       kLevel);
  }
  if (llvm::X86::parseArchX86(arch, /*Only64Bit=*/true) != llvm::X86::CK_None)
    return kX86.createMachine(arch, "", kLevel);
  StringRef arm = arch == "aarch64" ? "generic" : arch;
  if (arch != "generic" && kArm.hasProcessor(arm))
    return kArm.createMachine(arm, "", kLevel);
  return llvm::createStringError(
      "unknown CPU '" + arch +
      "'; use 'native', or a name such as x86-64-v3, znver4, aarch64 or "
      "neoverse-v2");
}

static llvm::Triple::ArchType getHostArch() {
  return llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

/// Refuses a CPU whose code this machine cannot run.
static llvm::Expected<std::string> fitArch(StringRef arch) {
  if (isNative(arch))
    return arch.str();
  llvm::Expected<Machine> machine = createMachine(arch);
  if (!machine)
    return machine.takeError();
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  auto isMissing = [&](const llvm::SubtargetFeatureKV &feature) {
    return host.contains(feature.Key) && !host.at(feature.Key);
  };
  if ((*machine)->getTargetTriple().getArch() != getHostArch() ||
      llvm::any_of(
          (*machine)->getMCSubtargetInfo()->getEnabledProcessorFeatures(),
          isMissing))
    return llvm::createStringError("this machine cannot run code for '" + arch +
                                   "'");
  return arch.str();
}

/// The machine's vector instructions, as `convert-sarek-to-vector` names them.
static StringRef getVectorIsa(const llvm::TargetMachine &machine) {
  if (machine.getTargetTriple().isAArch64())
    return "neon";
  const llvm::MCSubtargetInfo &info = *machine.getMCSubtargetInfo();
  if (info.checkFeatures("+avx512f,+avx512vl,+avx512bw,+avx512dq"))
    return "avx512";
  return info.checkFeatures("+avx2") ? "avx2" : "sse";
}

static bool hasFma(const llvm::TargetMachine &machine) {
  return machine.getTargetTriple().isAArch64() ||
         machine.getMCSubtargetInfo()->checkFeatures("+fma");
}

static void addVectorPasses(OpPassManager &passes, StringRef isa, bool fma,
                            bool remarks) {
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createSplitAtBarriersPass());
  kernel.addPass(createCanonicalizerPass());
  kernel.addPass(createCSEPass());
  passes.addPass(createConvertSarekToVectorPass({isa.str(), remarks}));
  passes.addPass(createLowerCpuTilesPass({isa.str(), fma}));
}

namespace {
struct CpuTarget : Target {
  CpuTarget(Machine machine, CodeFormat format)
      : machine(std::move(machine)), format(format) {
    device.sharedLimit = kHostSharedLimit;
    device.predictsBranches = true;
    device.lowerTiles = nullptr;
    device.lanes = VectorIsa::find(getVectorIsa(*this->machine))->lanes;
  }

  LogicalResult prepare(ModuleOp, Signatures signatures) const override {
    for (abi::Signature &signature : signatures)
      signature.entry = getPrefixedEntry(signature.name);
    return success();
  }

  void addPasses(OpPassManager &passes, Signatures signatures) const override {
    addVectorPasses(passes, getVectorIsa(*machine), hasFma(*machine),
                    /*remarks=*/false);
    passes.addPass(createConvertSarekToCpuLLVMPass(signatures));
  }

  FailureOr<std::string> emit(ModuleOp module, Signatures) const override {
    CodeGenerator generator(*machine);
    llvm::Module *ir = generator.translate(module);
    if (!ir)
      return failure();
    for (llvm::Function &function : ir->getFunctionDefs()) {
      function.addFnAttr("prefer-vector-width", "512");
      // Inlining the blocks into their entry point would only cost time.
      function.addFnAttr(llvm::Attribute::NoInline);
      // Otherwise a vector that is spilled straddles two cache lines.
      if (function.hasLocalLinkage() && machine->getTargetTriple().isX86())
        function.addFnAttr(llvm::Attribute::getWithStackAlignment(
            ir->getContext(), llvm::Align(kLineBytes)));
      cutChainsOfMasks(function);
    }
    // The remainder of a partly unrolled loop costs more mispredicted branches
    // than the unrolling saves.
    generator.optimize(llvm::OptimizationLevel::O2, /*unrollsPartly=*/false);
    useRangeInstructions(*ir, *machine);
    avoidX86Bugs(*ir, *machine);
    for (llvm::Function &function : ir->getFunctionDefs())
      unmaskLanes(function, *machine);
    if (llvm::any_of(*ir, hasManySelects))
      generator.disablePass("codegenprepare");
    if (format != CodeFormat::LlvmIr)
      llvm::for_each(*ir, cutLongBlocks);
    return generator.emit(format, module.getLoc());
  }

  Machine machine;
  CodeFormat format;
};

/// An object that a C program links, or the header through which it calls that.
template <bool IsHeader>
struct LinkedTarget : CpuTarget {
  LinkedTarget(Machine machine, CodeFormat format)
      : CpuTarget(std::move(machine), format) {
    device.hasOtherLauncher = true;
  }

  FailureOr<std::string> emit(ModuleOp module,
                              Signatures signatures) const override {
    FailureOr<std::string> object = CpuTarget::emit(module, signatures);
    if (failed(object))
      return failure();
    if (IsHeader)
      return writeCHeader(signatures);
    addHeaderSymbols(*object, signatures);
    return object;
  }
};
} // namespace

template <CodeFormat Format, typename Made = CpuTarget>
static TargetOrError create(StringRef arch) {
  llvm::Expected<Machine> machine = createMachine(arch);
  if (!machine)
    return machine.takeError();
  return std::make_unique<Made>(std::move(*machine), Format);
}

static std::vector<BundleProfile> getProfiles() {
  if (getHostArch() == llvm::Triple::aarch64)
    return {{"aarch64"}};
  return {{"x86-64-v4"}, {"x86-64-v3"}, {"x86-64"}};
}

/// A runtime without LLVM can recognize only these.
static llvm::Expected<int> rankProfile(StringRef arch) {
  if (arch == "x86-64" || arch == "aarch64")
    return 0;
  if (llvm::is_contained({"x86-64-v2", "x86-64-v3", "x86-64-v4"}, arch))
    return arch.back() - '0';
  return llvm::createStringError("a CPU level (x86-64, x86-64-v2 to -v4, "
                                 "aarch64), or an architecture such as sm_90");
}

static void registerPasses(AddSharedPasses addSharedPasses) {
  registerSarekCpuPasses();
  auto toVector = [=](OpPassManager &passes, const LoweringOptions &options) {
    addSharedPasses(passes, options,
                    {.sharedLimit = kHostSharedLimit, .lowerTiles = nullptr});
    bool fma = options.isa != "sse" && options.isa != "none";
    addVectorPasses(passes, options.isa, fma, options.remarks);
  };
  PassPipelineRegistration<LoweringOptions>(
      "sarek-lower-to-vector", "Lower kernels to SIMD code for the CPU",
      toVector);
  PassPipelineRegistration<LoweringOptions>(
      "sarek-lower-to-llvm", "Lower kernels to the LLVM dialect, for the CPU",
      [=](OpPassManager &passes, const LoweringOptions &options) {
        toVector(passes, options);
        passes.addPass(createConvertSarekToCpuLLVMPass());
      });
}

static constexpr OutputFormat kFormats[] = {
    {"assembly", "native assembly", create<CodeFormat::Assembly>},
    {"llvmir", "LLVM IR", create<CodeFormat::LlvmIr>},
    {"object", "a native object file",
     create<CodeFormat::Object, LinkedTarget<false>>, "an object file"},
    {"header", "typed C functions for that object file",
     create<CodeFormat::Object, LinkedTarget<true>>}};

/// LLVM's names of CPUs have no common prefix, so it gets every architecture
/// that no other back end claims.
extern constexpr TargetBackend kCpuBackend{
    .name = "cpu",
    .isHost = true,
    .createTarget = create<CodeFormat::Object>,
    .fitArch = fitArch,
    .formats = kFormats,
    .getProfiles = getProfiles,
    .rankProfile = rankProfile,
    .registerPasses = registerPasses,
    .registerTranslations = registerLlvmTranslations};

} // namespace sarek
