// Runs Sarek's passes, and upstream's general ones, on a module.

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "sarek/Compiler/Registration.h"
#include "sarek/Compiler/Source.h"
#include "sarek/Dialect/Ops.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

static int fail(const Twine &message) {
  llvm::errs() << message << '\n';
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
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

  std::string problem;
  auto input = openInputFile(inputName, &problem);
  if (!input)
    return fail(problem);
  auto source = sarek::prepareSource(*input);
  if (!source)
    return fail(toString(source.takeError()));
  auto output = openOutputFile(outputName, &problem);
  if (!output)
    return fail(problem);
  if (failed(MlirOptMain(output->os(), std::move(*source), registry,
                         MlirOptMainConfig::createFromCLOptions())))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
