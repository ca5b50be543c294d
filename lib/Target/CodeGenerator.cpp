// Runs LLVM's optimizer and code generator.

#include "sarek/Target/CodeGenerator.h"
#include "Cpu/LargeFunctions.h"
#include "Cpu/X86Bugs.h"
#include "Cuda/PtxBugs.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

namespace sarek {

void registerTranslations(mlir::DialectRegistry &registry) {
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerGPUDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
  mlir::registerNVVMDialectTranslation(registry);
}

static void describeMachine(llvm::Module &module,
                            llvm::TargetMachine &machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  bool isGpu = machine.getTargetTriple().isNVPTX();
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr(llvm::Attribute::NoUnwind);
    function.addFnAttr("target-cpu", machine.getTargetCPU());
    if (!machine.getTargetFeatureString().empty())
      function.addFnAttr("target-features", machine.getTargetFeatureString());
    if (!isGpu) {
      function.addFnAttr("prefer-vector-width", "512");
      // Inlining the blocks into their entry point would only cost time.
      function.addFnAttr(llvm::Attribute::NoInline);
      continue;
    }
    // Inline PTX may synchronize, so it must not be copied into branches.
    function.setConvergent();
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call && call->isInlineAsm())
        call->setConvergent();
  }
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  // Threads are the SIMD lanes already.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = false;
  tuning.LoopInterleaving = false;
  tuning.SLPVectorization = false;
  // On a CPU, the remainder of a partly unrolled loop costs more mispredicted
  // branches than the unrolling saves.
  bool isGpu = machine.getTargetTriple().isNVPTX();
  tuning.LoopUnrolling = isGpu;

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  if (!isGpu)
    llvm::for_each(module, cutChainsOfMasks);
  if (llvm::any_of(module, isHuge)) {
    llvm::FunctionPassManager passes;
    passes.addPass(llvm::SROAPass(llvm::SROAOptions::ModifyCFG));
    passes.addPass(llvm::EarlyCSEPass());
    passes.addPass(llvm::InstCombinePass());
    passes.addPass(llvm::SimplifyCFGPass());
    llvm::createModuleToFunctionPassAdaptor(std::move(passes))
        .run(module, modules);
    return;
  }
  if (!isGpu)
    builder.registerLoopOptimizerEndEPCallback(
        [](llvm::LoopPassManager &passes, llvm::OptimizationLevel) {
          passes.addPass(llvm::LoopFullUnrollPass());
        });
  builder
      .buildPerModuleDefaultPipeline(isGpu ? llvm::OptimizationLevel::O3
                                           : llvm::OptimizationLevel::O2)
      .run(module, modules);
}

/// Without a handler, LLVM exits on an error.
static void collectError(const llvm::DiagnosticInfo *info, void *errors) {
  if (info->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream out(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(out);
  info->print(printer);
}

mlir::FailureOr<std::string> CodeGenerator::generate(mlir::Operation *source,
                                                     CodeFormat format) const {
  std::string errors;
  llvm::OptDisable gate;
  llvm::LLVMContext context;
  context.setOptPassGate(gate);
  context.setDiagnosticHandlerCallBack(collectError, &errors);
  std::unique_ptr<llvm::Module> module =
      mlir::translateModuleToLLVMIR(source, context, "sarek");
  if (!module)
    return mlir::failure();
  describeMachine(*module, *machine);
  optimize(*module, *machine);
  avoidX86Bugs(*module, *machine);

  llvm::SmallString<0> code;
  llvm::raw_svector_ostream out(code);
  if (format == CodeFormat::LlvmIr) {
    out << *module;
    return std::string(code);
  }
  if (!machine->getTargetTriple().isNVPTX()) {
    if (llvm::any_of(*module, hasManySelects))
      gate.setDisabled("codegenprepare");
    llvm::for_each(*module, cutLongBlocks);
  } else if (llvm::any_of(*module, hasHugeAddresses)) {
    for (const char *pass :
         {"slsr", "nary-reassociate", "load-store-vectorizer"})
      gate.setDisabled(pass);
  }
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, out, nullptr,
                                   format == CodeFormat::Object
                                       ? llvm::CodeGenFileType::ObjectFile
                                       : llvm::CodeGenFileType::AssemblyFile))
    return mlir::emitError(source->getLoc(), "the target has no such format");
  passes.run(*module);
  if (!errors.empty())
    return mlir::emitError(source->getLoc(), errors);
  if (machine->getTargetTriple().isNVPTX())
    return avoidPtxasBugs(code);
  return std::string(code);
}

} // namespace sarek
