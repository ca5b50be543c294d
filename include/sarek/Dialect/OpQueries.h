// Questions about any op, most of which its interfaces answer.

#ifndef SAREK_DIALECT_OPQUERIES_H
#define SAREK_DIALECT_OPQUERIES_H

#include "sarek/Dialect/CoreForm.h"

namespace sarek {

/// Whether what `op` does depends on which threads form a warp.
inline bool dependsOnWarps(Operation *op) {
  auto id = dyn_cast<IdOpInterface>(op);
  return id ? !id.isSize() && !id.findAxis() : synchronizesWarp(op);
}

inline CostClass getCostClass(Operation *op) {
  auto cost = dyn_cast<CostOpInterface>(op);
  return cost ? cost.getCostClass() : CostClass::Simple;
}

/// The function that `op` calls, or null if it is no call.
FunctionOpInterface getCallee(Operation *op, SymbolTable &symbols);

} // namespace sarek

#endif // SAREK_DIALECT_OPQUERIES_H
