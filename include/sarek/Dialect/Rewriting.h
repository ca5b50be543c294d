// The ways of walking, copying and replacing ops that many passes share.

#ifndef SAREK_DIALECT_REWRITING_H
#define SAREK_DIALECT_REWRITING_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// What replaces the results of an op; nothing, to leave the op as it is.
using Replacement = std::optional<Values>;

/// Rewrites the ops inside `root`, inner ones first, but not the new ones.
void rewriteOps(Operation *root,
                function_ref<Replacement(Emitter &, Operation *)> rewrite);

/// The same for ops with one result. A null value leaves the op as it is.
void rewriteValues(Operation *root,
                   function_ref<Value(Emitter &, Operation *)> rewrite);

/// Checks the ops inside `root`, outer ones first, up to the first failure.
LogicalResult checkOps(Operation *root,
                       function_ref<LogicalResult(Operation *)> check);

/// Like `inlineBlock`, but copies the ops and leaves `block` as it is.
Values cloneBlock(Emitter &b, Block &block, ValueRange arguments);

/// The uses that come after `run`, a list of consecutive ops, of its results.
SmallVector<OpOperand *> findLaterUses(ArrayRef<Operation *> run);

/// Erases the ops in `body` whose results are unused, and that do nothing else.
void eraseUnused(Block &body);

/// Replaces `op` by an equal one that has further results. Its regions, which
/// must yield these already, move to the new op.
Operation *addResults(Operation *op, TypeRange types);

/// A one-dimensional shared array. If `size` is dynamic, `dynamicSize` gives
/// it.
SharedOp createSharedArray(Emitter &b, Type element, int64_t size,
                           ValueRange dynamicSize = {});

} // namespace sarek

#endif // SAREK_DIALECT_REWRITING_H
