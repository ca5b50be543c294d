// From the LLVM dialect to PTX and native code.

#ifndef SAREK_TARGET_CODEGENERATOR_H
#define SAREK_TARGET_CODEGENERATOR_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace sarek {

enum class CodeFormat : uint8_t { LlvmIr, Assembly, Object };

class CodeGenerator {
public:
  /// `arch` is "native", or LLVM's name of an x86-64 or AArch64 CPU.
  static llvm::Expected<CodeGenerator> forCpu(llvm::StringRef arch);
  /// `arch` is such as "sm_90".
  static llvm::Expected<CodeGenerator> forCuda(llvm::StringRef arch);

  /// The newest architecture that LLVM knows and whose PTX a device of `arch`
  /// can run.
  static std::string getNearestCudaArch(llvm::StringRef arch);

  /// The CPU's vector instructions, as `convert-sarek-to-vector` names them.
  llvm::StringRef getVectorIsa() const;

  /// Whether this machine can run the CPU code.
  bool runsOnHost() const;

  /// Optimizes and compiles a module of the LLVM dialect. PTX is assembly.
  mlir::FailureOr<std::string> generate(mlir::Operation *module,
                                        CodeFormat format) const;

private:
  explicit CodeGenerator(std::shared_ptr<llvm::TargetMachine> machine)
      : machine(std::move(machine)) {}

  std::shared_ptr<llvm::TargetMachine> machine;
};

/// Registers the translations that `generate` needs.
void registerTranslations(mlir::DialectRegistry &registry);

/// Safe to call more than once, from any thread.
void initializeTargets();

} // namespace sarek

#endif // SAREK_TARGET_CODEGENERATOR_H
