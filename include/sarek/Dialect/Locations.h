// What source locations say in messages.

#ifndef SAREK_DIALECT_LOCATIONS_H
#define SAREK_DIALECT_LOCATIONS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace sarek {

/// "file:line:column" of the op itself, and not of a call that led to it.
inline std::string describeLocation(mlir::Location loc) {
  auto file = loc->findInstanceOf<mlir::FileLineColLoc>();
  if (!file)
    return "<unknown>";
  return file.getFilename().str() + ":" + std::to_string(file.getLine()) + ":" +
         std::to_string(file.getColumn());
}

/// An op that makes an f64 may say why, as in `loc(fused<"it is
/// compared">[...])`.
inline mlir::Location withF64Reason(mlir::Location loc,
                                    llvm::StringRef reason) {
  mlir::MLIRContext *context = loc.getContext();
  return mlir::FusedLoc::get(loc, mlir::StringAttr::get(context, reason),
                             context);
}

/// Null if `loc` gives none.
inline mlir::StringAttr getF64Reason(mlir::Location loc) {
  auto fused = loc->findInstanceOf<mlir::FusedLocWith<mlir::StringAttr>>();
  return fused ? fused.getMetadata() : mlir::StringAttr();
}

} // namespace sarek

#endif // SAREK_DIALECT_LOCATIONS_H
