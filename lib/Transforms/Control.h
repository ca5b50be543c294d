// Rewrites of control flow that several passes use.

#ifndef SAREK_LIB_TRANSFORMS_CONTROL_H
#define SAREK_LIB_TRANSFORMS_CONTROL_H

#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek {

/// Rewrites matches, switches and `scf.execute_region` in `block` as `scf.if`.
void lowerBranches(Block &block);

/// Removes the early exits from `body`, which then ends in one `sarek.return`
/// of `results`. The block need not belong to a function.
void structureExits(Block &body, TypeRange results, Location loc);

/// The name of the exit that set a flag, and its place, if `constant` is such a
/// flag.
NameLoc getExitOfFlag(Value constant);

/// Replaces `call` by the body of `callee`. Fails, with an error, if that is
/// null or still has type parameters or early exits.
LogicalResult inlineCall(CallOp call, FuncOp callee, OpBudget &budget);

/// The first op, of `root` and those inside it, that takes or gives a tile.
Operation *findTile(Operation *root);

/// Fails, with an error, if one of `functions` would nest too deeply once it is
/// lowered. Callees come before their callers.
LogicalResult checkDepth(ArrayRef<FunctionOpInterface> functions,
                         SymbolTable &symbols);

} // namespace sarek

#endif // SAREK_LIB_TRANSFORMS_CONTROL_H
