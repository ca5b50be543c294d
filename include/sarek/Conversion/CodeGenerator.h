// Runs LLVM's optimizer and code generator, for the targets that use them.

#ifndef SAREK_CONVERSION_CODEGENERATOR_H
#define SAREK_CONVERSION_CODEGENERATOR_H

#include "mlir/IR/Operation.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Passes/OptimizationLevel.h"
#include "llvm/Target/TargetMachine.h"

namespace sarek {

/// One of LLVM's instruction sets, and the function that registers it in LLVM.
struct InstructionSet {
  bool hasProcessor(llvm::StringRef name) const;
  std::unique_ptr<llvm::TargetMachine>
  createMachine(llvm::StringRef processor, llvm::StringRef features,
                llvm::CodeGenOptLevel level) const;

  llvm::StringRef triple;
  void (*initialize)();
};

enum class CodeFormat : uint8_t { LlvmIr, Assembly, Object };

/// Compiles one module. A target calls the steps in order, and may change the
/// LLVM IR between them.
class CodeGenerator {
public:
  explicit CodeGenerator(llvm::TargetMachine &machine);

  /// Translates a module of the LLVM dialect. Returns null after an error.
  llvm::Module *translate(mlir::Operation *source);
  /// Without `unrollsPartly`, a loop is unrolled only if it then disappears.
  void optimize(llvm::OptimizationLevel level, bool unrollsPartly);
  /// Makes `emit` skip one of LLVM's optional passes.
  void disablePass(llvm::StringRef name) { gate.setDisabled(name); }
  mlir::FailureOr<std::string> emit(CodeFormat format, mlir::Location location);

private:
  llvm::TargetMachine &machine;
  std::string errors;
  llvm::OptDisable gate;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
};

/// Registers the translations of the builtin and the LLVM dialect.
void registerLlvmTranslations(mlir::DialectRegistry &registry);

} // namespace sarek

#endif // SAREK_CONVERSION_CODEGENERATOR_H
