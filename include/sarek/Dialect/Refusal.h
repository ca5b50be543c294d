// Errors whose cause is a launch or a device, and not the kernel's text.

#ifndef SAREK_DIALECT_REFUSAL_H
#define SAREK_DIALECT_REFUSAL_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"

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

/// Refuses regions that lie more than `most` deep in `op`. The message ends
/// with the word "which", followed by `reason`.
inline mlir::LogicalResult checkNesting(mlir::Operation *op, int most,
                                        llvm::StringRef reason, int depth = 0) {
  if (depth > most && op->getNumRegions() != 0)
    return refuse(op->getLoc(), Refusal::Unsupported)
           << "regions, cases and early exits nest more than " << most
           << " deep here, which " << reason;
  for (mlir::Region &region : op->getRegions())
    for (mlir::Operation &inner : region.getOps())
      if (failed(checkNesting(&inner, most, reason, depth + 1)))
        return mlir::failure();
  return mlir::success();
}

} // namespace sarek

#endif // SAREK_DIALECT_REFUSAL_H
