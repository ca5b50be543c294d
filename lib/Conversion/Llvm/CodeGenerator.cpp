// Runs LLVM's optimizer and code generator.

#include "sarek/Conversion/CodeGenerator.h"
#include "HugeOffsets.h"
#include "UnrollChecked.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

#include <mutex>

namespace sarek {

void registerLlvmTranslations(mlir::DialectRegistry &registry) {
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
}

static const llvm::Target &lookUp(const InstructionSet &set) {
  // LLVM's registry has no lock of its own.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  llvm::Triple triple(set.triple);
  std::string error;
  if (!llvm::TargetRegistry::lookupTarget(triple, error))
    set.initialize();
  return *llvm::TargetRegistry::lookupTarget(triple, error);
}

bool InstructionSet::hasProcessor(llvm::StringRef name) const {
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      lookUp(*this).createMCSubtargetInfo(llvm::Triple(triple), "", ""));
  return info->isCPUStringValid(name);
}

std::unique_ptr<llvm::TargetMachine>
InstructionSet::createMachine(llvm::StringRef processor,
                              llvm::StringRef features,
                              llvm::CodeGenOptLevel level) const {
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(lookUp(*this).createTargetMachine(
      llvm::Triple(triple), processor, features, options, llvm::Reloc::PIC_,
      std::nullopt, level));
}

/// Without a handler, LLVM exits on an error.
static void collectError(const llvm::DiagnosticInfo *info, void *errors) {
  if (info->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream out(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(out);
  info->print(printer);
}

CodeGenerator::CodeGenerator(llvm::TargetMachine &machine) : machine(machine) {
  context.setOptPassGate(gate);
  context.setDiagnosticHandlerCallBack(collectError, &errors);
}

llvm::Module *CodeGenerator::translate(mlir::Operation *source) {
  module = mlir::translateModuleToLLVMIR(source, context, "sarek");
  if (!module)
    return nullptr;
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  for (llvm::Function &function : module->getFunctionDefs()) {
    function.addFnAttr(llvm::Attribute::NoUnwind);
    function.addFnAttr("target-cpu", machine.getTargetCPU());
    if (!machine.getTargetFeatureString().empty())
      function.addFnAttr("target-features", machine.getTargetFeatureString());
  }
  return module.get();
}

/// Some of LLVM's passes take time in the square of a function's loops, and
/// some in that of its accesses. Returns whether it is too large for them.
static bool isHuge(llvm::Function &function) {
  constexpr size_t kManyLoops = 80, kManyAccesses = 2000;
  llvm::SmallVector<
      std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>>
      edges;
  llvm::FindFunctionBackedges(function, edges);
  size_t accesses =
      llvm::count_if(llvm::instructions(function),
                     std::mem_fn(&llvm::Instruction::mayReadOrWriteMemory));
  return edges.size() > kManyLoops || accesses > kManyAccesses;
}

/// LLVM may give each use of unwritten memory another value, so that an index
/// could pass its check and still be outside its array.
static void freezeOwnIntegers(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    auto *load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (!load || !load->getType()->isIntOrIntVectorTy() ||
        !llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(
            llvm::getUnderlyingObject(load->getPointerOperand())))
      continue;
    auto *frozen =
        new llvm::FreezeInst(load, "", std::next(load->getIterator()));
    load->replaceAllUsesWith(frozen);
    frozen->setOperand(0, load);
  }
}

void CodeGenerator::optimize(llvm::OptimizationLevel level,
                             bool unrollsPartly) {
  llvm::for_each(module->getFunctionDefs(), freezeOwnIntegers);
  // Threads are the SIMD lanes already.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = false;
  tuning.LoopInterleaving = false;
  tuning.SLPVectorization = false;
  tuning.LoopUnrolling = unrollsPartly;

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine, tuning);
  registerAliasAnalysis(functions, machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  if (llvm::any_of(module->getFunctionDefs(), isHuge)) {
    llvm::FunctionPassManager passes;
    passes.addPass(llvm::SROAPass(llvm::SROAOptions::ModifyCFG));
    passes.addPass(llvm::EarlyCSEPass());
    passes.addPass(llvm::InstCombinePass());
    passes.addPass(llvm::SimplifyCFGPass());
    llvm::createModuleToFunctionPassAdaptor(std::move(passes))
        .run(*module, modules);
    return;
  }
  if (!unrollsPartly)
    builder.registerLoopOptimizerEndEPCallback(
        [](llvm::LoopPassManager &passes, llvm::OptimizationLevel) {
          passes.addPass(UnrollCheckedPass());
          passes.addPass(llvm::LoopFullUnrollPass());
        });
  builder.buildPerModuleDefaultPipeline(level).run(*module, modules);
}

mlir::FailureOr<std::string> CodeGenerator::emit(CodeFormat format,
                                                 mlir::Location location) {
  llvm::for_each(module->getFunctionDefs(), allowHugeOffsetsToOverflow);
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream out(code);
  if (format == CodeFormat::LlvmIr) {
    out << *module;
    return std::string(code);
  }
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, out, nullptr,
                                  format == CodeFormat::Object
                                      ? llvm::CodeGenFileType::ObjectFile
                                      : llvm::CodeGenFileType::AssemblyFile))
    return mlir::emitError(location, "the target has no such format");
  passes.run(*module);
  if (!errors.empty())
    return mlir::emitError(location, errors);
  return std::string(code);
}

} // namespace sarek
