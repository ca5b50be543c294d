// Turns diagnostics into errors and lines of text.

#ifndef SAREK_LIB_ENGINE_DIAGNOSTICS_H
#define SAREK_LIB_ENGINE_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"
#include "sarek-runtime/Runtime.h"
#include "llvm/Support/SourceMgr.h"

namespace sarek::engine {

/// The error with its source line, the calls that led to it, and its notes.
SarekError *toError(mlir::Diagnostic &error, const llvm::SourceMgr &texts);

/// One line, with its place.
std::string toRemark(const mlir::Diagnostic &remark);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_DIAGNOSTICS_H
