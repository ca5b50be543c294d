// Errors that lie in a launch or a device, and not in the kernel's text.

#ifndef SAREK_DIALECT_REFUSAL_H
#define SAREK_DIALECT_REFUSAL_H

#include "mlir/IR/Diagnostics.h"

namespace sarek {

enum class Refusal : uint8_t { Argument, Limit, Unsupported };

/// Starts an error that carries its kind.
inline mlir::InFlightDiagnostic refuse(mlir::Location loc, Refusal refusal) {
  mlir::InFlightDiagnostic error = mlir::emitError(loc);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(
      static_cast<int>(refusal));
  return error;
}

inline std::optional<Refusal> getRefusal(mlir::Diagnostic &error) {
  if (error.getMetadata().empty())
    return std::nullopt;
  return static_cast<Refusal>(error.getMetadata().front().getAsInteger());
}

} // namespace sarek

#endif // SAREK_DIALECT_REFUSAL_H
