// The one way in which the compiler runs a pass manager.

#ifndef SAREK_TRANSFORMS_RUNPASSES_H
#define SAREK_TRANSFORMS_RUNPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace sarek {

/// Whether SAREK_PRINT_IR asks to see the IR after each pass.
bool shouldPrintIr();

/// Checks the op budget after each pass, and prints the IR if that is asked
/// for.
void addInstrumentation(mlir::PassManager &passes);

/// Runs the passes that `addPasses` adds, with that instrumentation, and
/// verifies the result.
mlir::LogicalResult
runPasses(mlir::ModuleOp module,
          llvm::function_ref<void(mlir::OpPassManager &)> addPasses);

} // namespace sarek

#endif // SAREK_TRANSFORMS_RUNPASSES_H
