// Computes a value again, in another place or from other inputs.

#ifndef SAREK_OPTIMIZE_RECOMPUTE_H
#define SAREK_OPTIMIZE_RECOMPUTE_H

#include "mlir/IR/IRMapping.h"
#include "sarek/Analysis/Ranges.h"
#include "sarek/Dialect/Emitter.h"

namespace sarek {

using ValueTest = function_ref<bool(Value)>;

/// Whether `op` only computes its results, and may run for any operands.
bool isHarmless(Operation *op);

/// Whether a few ops that pass `mayRepeat` lead to `value` from values that
/// pass `isGiven`.
bool canRecompute(Value value, ValueTest isGiven,
                  function_ref<bool(Operation *)> mayRepeat = isHarmless);

/// Emits those ops. What `mapping` holds stands for the value that it maps, and
/// it gets the copies.
Value recompute(Emitter &b, Value value, IRMapping &mapping, ValueTest isGiven);

/// Whether `value` is right in threads that do not pass the guards around it,
/// since no `sarek.widen` on the way to it can see a negative number.
bool holdsWithoutGuards(Value value, Ranges &ranges);

/// Whether `value` is defined outside `op` and its regions.
bool isDefinedOutside(Value value, Operation *op);

/// Maps the kernel's ids on `axis` to those of the thread `position` of the
/// same block.
void mapThread(Emitter &b, KernelOp kernel, Axis axis, Value position,
               IRMapping &mapping);

} // namespace sarek

#endif // SAREK_OPTIMIZE_RECOMPUTE_H
