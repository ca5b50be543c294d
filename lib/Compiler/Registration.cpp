// Makes Sarek's dialects and passes known to a compiler that embeds them.

#include "sarek/Compiler/Registration.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "sarek/Compiler/Pipelines.h"
#include "sarek/Import/Import.h"

#include <mutex>

namespace sarek {

void registerAllDialects(DialectRegistry &registry) {
  registerImportDialects(registry);
  registry.insert<LLVM::LLVMDialect>();
  for (const TargetBackend *backend : getTargetBackends())
    backend->registerDialects(registry);
}

void registerAllPasses() {
  static std::once_flag once;
  std::call_once(once, registerPassesAndPipelines);
}

} // namespace sarek
