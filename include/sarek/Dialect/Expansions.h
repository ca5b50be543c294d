// Builds the ops that a device lacks from those that it has.

#ifndef SAREK_DIALECT_EXPANSIONS_H
#define SAREK_DIALECT_EXPANSIONS_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// Retries a compare-and-swap until it has replaced an element by `update` of
/// it, and returns the old one. A wrong `guess` at that only costs a trip.
Value updateWithCas(Emitter &b, Value buffer, ValueRange indices, Value guess,
                    function_ref<Value(Value)> update);

/// Builds the atomic `op` from such a loop of compare-and-swaps.
Value expandToCas(Emitter &b, AtomicOp op, Value guess);

/// Whether `op` takes the minimum or maximum of floats, which needs that loop.
bool isFloatMinOrMax(AtomicOp op);

/// Whether `op` works on a local array or a table, which no thread shares.
bool isPrivateAtomic(AtomicOp op);

/// Does such an atomic with plain accesses, and returns the old element.
Value expandPrivateAtomic(Emitter &b, AtomicOp op);

/// Moves a number of up to 64 bits by `shuffle`, which takes and gives an i32.
Value shuffleByWords(Emitter &b, Value value,
                     function_ref<Value(Value)> shuffle);

/// The lane that `op` reads in a whole warp of `warpSize`.
Value getSourceLane(Emitter &b, ShuffleOp op, int32_t warpSize);

/// One step of a reduction over a warp: combines `own` with the value of lane
/// `lane ^ distance`. If that lane may be missing, and is, the result is `own`.
/// After all steps, only the first lane of a partial warp is sure of the total.
Value combineWithLane(Emitter &b, Value own, Value distance, bool mayBeMissing,
                      function_ref<Value(Value, Value)> combine);

/// Whether the block has no partial warp. It folds once the block is known.
Value hasWholeWarps(Emitter &b);

/// Whether the thread's warp has `lane`, which is less than the warp size.
Value hasLane(Emitter &b, Value lane);

/// Lowers `widen`, `undef` and `assume_uniform`, which only tell the optimizer
/// what it may assume, and returns null for any other op. A widened number is
/// not negative, so a target may extend it with its sign or with zeros.
Value dropPromise(Emitter &b, Operation *op, bool extendsSign = true);

/// Computes each `global_id` from the ids of the block and of the thread.
void expandGlobalIds(KernelOp kernel);

/// Lays out a block of fixed size as a single row, and computes the threads'
/// old ids from their places in that row.
void layOutBlockAsRow(KernelOp kernel);

} // namespace sarek

#endif // SAREK_DIALECT_EXPANSIONS_H
