// Source locations in messages that are made while a kernel runs.

#ifndef SAREK_DIALECT_LOCATIONS_H
#define SAREK_DIALECT_LOCATIONS_H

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

} // namespace sarek

#endif // SAREK_DIALECT_LOCATIONS_H
