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

/// The function that `op` calls, or null if it is not a call.
FunctionOpInterface getCallee(Operation *op, SymbolTable &symbols);

inline bool isExit(Operation *op) {
  return isa<ReturnOp, BreakOp, ContinueOp>(op);
}

/// Whether no thread that starts `op` goes on to the op after it.
bool neverFallsThrough(Operation *op);

/// Whether no thread that enters `block` reaches its end.
bool neverFallsThrough(Block &block);

/// Whether `op` may stand in a `sarek.pipeline`, whatever its regions hold.
bool isPipelineOp(Operation *op);

/// The op that makes an array of the calling function, if `call` passes that
/// array on so that it may come back as an argument. The next call would make
/// another while this one lives, so `call` is not a tail call.
Operation *findArrayThatComesBack(Operation *call, SymbolTable &symbols);

} // namespace sarek

#endif // SAREK_DIALECT_OPQUERIES_H
