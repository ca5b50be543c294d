// Makes Sarek's dialects and passes known to a compiler that embeds them.

#include "sarek/Compiler/Registration.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "sarek/Compiler/Pipelines.h"
#include "sarek/Import/Import.h"

#include <mutex>

namespace sarek {

void registerAllDialects(DialectRegistry &registry) {
  registerImportDialects(registry);
  registry.insert<LLVM::LLVMDialect, NVVM::NVVMDialect, spirv::SPIRVDialect>();
}

void registerAllPasses() {
  static std::once_flag once;
  std::call_once(once, registerPassesAndPipelines);
}

} // namespace sarek
