// Turns one of MLIR's diagnostics into an error of the C API.

#ifndef SAREK_LIB_ENGINE_DIAGNOSTICS_H
#define SAREK_LIB_ENGINE_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"
#include "sarek-runtime/Runtime.h"
#include "llvm/Support/SourceMgr.h"

namespace sarek::engine {

/// The message has its source line, the calls that led to it, and its notes.
SarekError *toError(mlir::Diagnostic &error, const llvm::SourceMgr &texts);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_DIAGNOSTICS_H
