// A language server for .mlir files with the sarek dialect.

#include "Screen.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "sarek/Compiler/Registration.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  sarek::registerAllDialects(registry);
  sarek::tools::screenStandardInput();
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
