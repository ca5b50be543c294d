// The machines that code is made for.

#include "sarek/Target/CodeGenerator.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <mutex>

namespace sarek {

using llvm::StringRef;

static constexpr StringRef kCudaTriple = "nvptx64-nvidia-cuda";
static constexpr StringRef kX86Triple = "x86_64-unknown-linux-gnu";
static constexpr StringRef kArmTriple = "aarch64-unknown-linux-gnu";

void initializeTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

static const llvm::Target &getTarget(const llvm::Triple &triple) {
  initializeTargets();
  std::string error;
  return *llvm::TargetRegistry::lookupTarget(triple, error);
}

static bool isKnown(StringRef tripleName, StringRef cpu) {
  llvm::Triple triple(tripleName);
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      getTarget(triple).createMCSubtargetInfo(triple, "", ""));
  return info->isCPUStringValid(cpu);
}

static std::shared_ptr<llvm::TargetMachine>
createMachine(StringRef tripleName, StringRef cpu, StringRef features) {
  llvm::Triple triple(tripleName);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::shared_ptr<llvm::TargetMachine>(
      getTarget(triple).createTargetMachine(
          triple, cpu, features, options, llvm::Reloc::PIC_, std::nullopt,
          triple.isNVPTX() ? llvm::CodeGenOptLevel::Aggressive
                           : llvm::CodeGenOptLevel::Default));
}

llvm::Expected<CodeGenerator> CodeGenerator::forCpu(StringRef arch) {
  if (arch == "native") {
    llvm::SubtargetFeatures features;
    for (const auto &[name, present] : llvm::sys::getHostCPUFeatures())
      features.AddFeature(name, present);
    return CodeGenerator(createMachine(llvm::sys::getProcessTriple(),
                                       llvm::sys::getHostCPUName(),
                                       features.getString()));
  }
  if (llvm::X86::parseArchX86(arch, /*Only64Bit=*/true) != llvm::X86::CK_None)
    return CodeGenerator(createMachine(kX86Triple, arch, ""));
  StringRef arm = arch == "aarch64" ? "generic" : arch;
  if (arch != "generic" && isKnown(kArmTriple, arm))
    return CodeGenerator(createMachine(kArmTriple, arm, ""));
  return llvm::createStringError(
      "unknown CPU '" + arch +
      "'; use 'native', or a name such as x86-64-v3, znver4, aarch64 or "
      "neoverse-v2");
}

llvm::Expected<CodeGenerator> CodeGenerator::forCuda(StringRef arch) {
  // Older cards lack the scoped atomics and the warp ops that kernels use.
  unsigned version = 0;
  StringRef digits = arch;
  if (!digits.consume_front("sm_") || digits.consumeInteger(10, version) ||
      version < 70 || !isKnown(kCudaTriple, arch))
    return llvm::createStringError(
        "unknown or unsupported CUDA architecture '" + arch +
        "'; use sm_70 or a later one, such as sm_90");
  return CodeGenerator(createMachine(kCudaTriple, arch, ""));
}

std::string CodeGenerator::getNearestCudaArch(StringRef arch) {
  unsigned version = 0;
  if (!arch.substr(3).getAsInteger(10, version))
    for (; version >= 70; --version)
      if (std::string name = "sm_" + std::to_string(version);
          isKnown(kCudaTriple, name))
        return name;
  return arch.str();
}

StringRef CodeGenerator::getVectorIsa() const {
  if (machine->getTargetTriple().isAArch64())
    return "neon";
  const llvm::MCSubtargetInfo &info = *machine->getMCSubtargetInfo();
  if (info.checkFeatures("+avx512f,+avx512vl,+avx512bw,+avx512dq"))
    return "avx512";
  return info.checkFeatures("+avx2") ? "avx2" : "sse";
}

bool CodeGenerator::runsOnHost() const {
  if (machine->getTargetTriple().getArch() !=
      llvm::Triple(llvm::sys::getProcessTriple()).getArch())
    return false;
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  return llvm::all_of(
      machine->getMCSubtargetInfo()->getEnabledProcessorFeatures(),
      [&](const llvm::SubtargetFeatureKV &feature) {
        auto found = host.find(feature.Key);
        return found == host.end() || found->second ||
               !machine->getTargetFeatureString().empty();
      });
}

} // namespace sarek
