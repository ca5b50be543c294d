// Runs passes within the op budget, and prints the IR after each if asked to.

#include "sarek/Transforms/RunPasses.h"
#include "mlir/IR/Verifier.h"
#include "sarek/Dialect/OpBudget.h"

namespace sarek {

namespace {
struct BudgetCheck : PassInstrumentation {
  void runAfterPass(Pass *pass, Operation *op) override {
    // These two run most often, and do not multiply code.
    if (!llvm::is_contained({"canonicalize", "cse"}, pass->getArgument()) &&
        failed(OpBudget(op).check(op->getLoc())))
      signalPassFailure(pass);
  }
};

/// Writes each dump at once. Standard error has no buffer, so printing to it
/// directly is slow, and mixes the dumps of several threads.
struct PrintAfterAll : PassManager::IRPrinterConfig {
  void printBeforeIfEnabled(Pass *, Operation *, PrintCallbackFn) override {}
  void printAfterIfEnabled(Pass *, Operation *,
                           PrintCallbackFn print) override {
    std::string dump;
    llvm::raw_string_ostream out(dump);
    print(out);
    llvm::errs() << dump;
  }
};
} // namespace

bool shouldPrintIr() { return StringRef(std::getenv("SAREK_PRINT_IR")) == "1"; }

void addInstrumentation(PassManager &passes) {
  passes.addInstrumentation(std::make_unique<BudgetCheck>());
  if (shouldPrintIr())
    passes.enableIRPrinting(std::make_unique<PrintAfterAll>());
}

LogicalResult runPasses(ModuleOp module,
                        function_ref<void(OpPassManager &)> addPasses) {
  PassManager passes(module->getName());
  // Verifying after every pass would double the time; the result is verified.
  passes.enableVerifier(false);
  addInstrumentation(passes);
  addPasses(passes);
  if (passes.empty())
    return success();
  return success(succeeded(passes.run(module)) && succeeded(verify(module)));
}

} // namespace sarek
