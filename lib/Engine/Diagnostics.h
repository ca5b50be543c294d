// Renders diagnostics as text.

#ifndef SAREK_LIB_ENGINE_DIAGNOSTICS_H
#define SAREK_LIB_ENGINE_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"

namespace sarek::engine {

/// The error with its source line, the calls that led to it, and its notes.
std::string render(const mlir::Diagnostic &error, const llvm::SourceMgr &texts);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_DIAGNOSTICS_H
