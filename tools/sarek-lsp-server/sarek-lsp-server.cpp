// A language server for .mlir files with the sarek dialect.

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "sarek/Compiler/Registration.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  sarek::registerAllDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
