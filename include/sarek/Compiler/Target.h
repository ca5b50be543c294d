// What a back end's code is made for, and how.

#ifndef SAREK_COMPILER_TARGET_H
#define SAREK_COMPILER_TARGET_H

#include "mlir/IR/BuiltinOps.h"
#include "sarek-abi/Signature.h"
#include "sarek/Compiler/Pipelines.h"
#include "sarek/Target/CodeGenerator.h"

namespace sarek {

class Target {
public:
  virtual ~Target() = default;

  /// Makes code for the kernels of `module`, which have been through the
  /// expansion passes, and completes their signatures.
  virtual mlir::FailureOr<std::string>
  generate(mlir::ModuleOp module,
           llvm::MutableArrayRef<abi::Signature> signatures) const = 0;

  /// Starts with what the architecture implies. A device may know better.
  DeviceOptions device;
};

using TargetOrError = llvm::Expected<std::unique_ptr<Target>>;

enum class ShaderFormat : uint8_t { SpirV, Glsl, Msl };

// `arch` is a device's own, or what a user typed; empty gives the default.

/// With `forHost`, refuses a CPU whose code this machine cannot run.
TargetOrError createCpuTarget(llvm::StringRef arch, CodeFormat format,
                              bool forHost = false);
TargetOrError createCudaTarget(llvm::StringRef arch, CodeFormat format);
TargetOrError createOpenClTarget(llvm::StringRef arch);
TargetOrError createVulkanTarget(llvm::StringRef arch, ShaderFormat format);

/// The target whose code a runtime back end loads.
TargetOrError createDeviceTarget(llvm::StringRef backend, llvm::StringRef arch);

/// Runs the passes that `addPasses` adds, and verifies the result.
mlir::LogicalResult
runPasses(mlir::ModuleOp module,
          llvm::function_ref<void(mlir::OpPassManager &)> addPasses);

} // namespace sarek

#endif // SAREK_COMPILER_TARGET_H
