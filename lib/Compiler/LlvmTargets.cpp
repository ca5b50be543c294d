// The targets whose code LLVM makes: the CPU and CUDA.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "sarek/Compiler/Target.h"
#include "sarek/Conversion/Passes.h"

namespace sarek {

std::unique_ptr<Pass>
createConvertSarekToCpuLLVMPass(MutableArrayRef<abi::Signature> signatures);

namespace {

struct LlvmTarget : Target {
  LlvmTarget(CodeGenerator generator, CodeFormat format, DeviceOptions options)
      : generator(std::move(generator)), format(format) {
    device = std::move(options);
  }

  CodeGenerator generator;
  CodeFormat format;
};

struct CpuTarget : LlvmTarget {
  using LlvmTarget::LlvmTarget;

  FailureOr<std::string>
  generate(ModuleOp module,
           MutableArrayRef<abi::Signature> signatures) const override {
    if (failed(runPasses(module, [&](OpPassManager &passes) {
          addVectorPasses(passes, generator.getVectorIsa());
        })))
      return failure();
    for (abi::Signature &signature : signatures)
      signature.entry = getPrefixedEntry(signature.name);
    if (failed(runPasses(module, [&](OpPassManager &passes) {
          passes.addPass(createConvertSarekToCpuLLVMPass(signatures));
        })))
      return failure();
    return generator.generate(module, format);
  }
};

struct CudaTarget : LlvmTarget {
  using LlvmTarget::LlvmTarget;

  FailureOr<std::string>
  generate(ModuleOp module, MutableArrayRef<abi::Signature>) const override {
    if (failed(runPasses(module, addNVVMPasses)))
      return failure();
    return generator.generate(&module.getBody()->front(), format);
  }
};

} // namespace

TargetOrError createCpuTarget(StringRef arch, CodeFormat format, bool forHost) {
  auto generator = CodeGenerator::forCpu(arch.empty() ? "native" : arch);
  if (!generator)
    return generator.takeError();
  if (forHost && !generator->runsOnHost())
    return llvm::createStringError("this machine cannot run code for '" + arch +
                                   "'");
  return std::make_unique<CpuTarget>(*generator, format,
                                     DeviceOptions::forCpu());
}

TargetOrError createCudaTarget(StringRef arch, CodeFormat format) {
  auto generator = CodeGenerator::forCuda(arch.empty() ? "sm_75" : arch);
  if (!generator)
    return generator.takeError();
  return std::make_unique<CudaTarget>(*generator, format,
                                      DeviceOptions::forCuda());
}

} // namespace sarek
