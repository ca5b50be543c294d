// Writes a `spirv.module` as a binary. Only this file includes the dialect's
// ops, which are slow to compile.

#include "SpirV.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;

namespace sarek {

FailureOr<SpirVWords> serializeSpirV(Operation *module) {
  SpirVWords words;
  if (failed(spirv::serialize(cast<spirv::ModuleOp>(module), words)))
    return failure();
  return words;
}

} // namespace sarek
