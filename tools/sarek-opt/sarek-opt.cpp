// Runs Sarek's passes, and upstream's general ones, on a module.

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "sarek-abi/Files.h"
#include "sarek/Compiler/LargeStack.h"
#include "sarek/Compiler/Registration.h"
#include "sarek/Compiler/Source.h"
#include "sarek/Dialect/Ops.h"
#include "sarek/Transforms/RunPasses.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;

static LogicalResult optimize(const std::string &inputName,
                              const std::string &outputName,
                              DialectRegistry &registry) {
  auto source = sarek::prepareSource(
      {sarek::abi::readSource(inputName),
       inputName == "-" ? "<stdin>" : StringRef(inputName)});
  if (!source) {
    llvm::errs() << toString(source.takeError()) << '\n';
    return failure();
  }
  auto asked = MlirOptMainConfig::createFromCLOptions(), config = asked;
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    sarek::addInstrumentation(passes);
    return asked.setupPassPipeline(passes);
  });
  auto run = [&](raw_ostream &out) {
    return MlirOptMain(out, std::move(*source), registry, config);
  };
  if (outputName == "-")
    return run(llvm::outs());
  std::string result;
  llvm::raw_string_ostream out(result);
  if (failed(run(out)))
    return failure();
  sarek::abi::OutputFiles files;
  files.add(outputName, {result});
  files.commit();
  return success();
}

template <typename Value>
static llvm::cl::opt<Value> &findOption(StringRef name) {
  return *static_cast<llvm::cl::opt<Value> *>(
      llvm::cl::getRegisteredOptions().lookup(name));
}

static void exitForMemory(void *, const char *, bool) {
  std::fputs("sarek-opt: error: out of memory\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

/// MLIR does not check what `malloc` gives it, so the linker sends it here.
void *allocate(size_t size) asm("__real_malloc");
void *allocateOrExit(size_t size) asm("__wrap_malloc");
void *allocateOrExit(size_t size) {
  void *memory = allocate(size);
  if (!memory && size != 0)
    llvm::report_bad_alloc_error("malloc failed");
  return memory;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::install_bad_alloc_error_handler(exitForMemory);
  DialectRegistry registry;
  sarek::registerAllDialects(registry);
  registerTransformsPasses();
  sarek::registerAllPasses();
  // An error names its place in the source, and needs no dump of the op.
  registry.addExtension(+[](MLIRContext *context, BuiltinDialect *) {
    context->printOpOnDiagnostic(false);
  });
  auto [inputName, outputName] =
      registerAndParseCLIOptions(argc, argv, "Sarek's optimizer\n", registry);
  // MLIR's own report would be empty: see Statistic.h.
  bool printsStatistics =
      std::exchange(findOption<bool>("mlir-pass-statistics").getValue(), false);
  if (printsStatistics)
    llvm::EnableStatistics(/*DoPrintOnExit=*/false);
  auto &display = findOption<PassDisplayMode>("mlir-pass-statistics-display");
  if (display.getNumOccurrences() != 0 && display != PassDisplayMode::List)
    llvm::errs() << "sarek-opt: warning: statistics are totals over all runs "
                    "of a pass, so they can only be displayed as a list\n";

  try {
    LogicalResult result = failure();
    sarek::runOnLargeStack(
        [&] { result = optimize(inputName, outputName, registry); });
    if (printsStatistics)
      llvm::PrintStatistics(llvm::errs());
    return failed(result);
  } catch (const sarek::abi::FileError &failure) {
    llvm::errs() << "sarek-opt: error: " << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
