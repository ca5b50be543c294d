// The entry points by which stock `mlir-opt` loads the dialect and its passes.

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "sarek/Compiler/Registration.h"

extern "C" __attribute__((visibility("default"))) mlir::DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Sarek", SAREK_VERSION,
          [](mlir::DialectRegistry *registry) {
            sarek::registerAllDialects(*registry);
            sarek::registerAllPasses();
          }};
}

extern "C" __attribute__((visibility("default"))) mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Sarek", SAREK_VERSION,
          sarek::registerAllPasses};
}
