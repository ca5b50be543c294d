// What the rewrites of counted loops share.

#ifndef SAREK_LIB_OPTIMIZE_LOOPS_H
#define SAREK_LIB_OPTIMIZE_LOOPS_H

#include "sarek/Analysis/IndexAnalysis.h"
#include "sarek/Analysis/Uniformity.h"

namespace sarek {

bool isLoop(Operation *op);
bool containsLoop(Region &region);

/// Calls `visit` with each op that is not in rare code, and with an estimate of
/// how often one thread runs it.
void forEachUsualOp(Operation *root, Ranges &ranges,
                    function_ref<void(Operation *, double)> visit);

/// Whether `loop` counts up by one from a number that is not negative, and may
/// make `trips` trips.
bool canGroupTrips(scf::ForOp loop, int64_t trips, Ranges &ranges);

/// Puts a loop at the emitter's position that makes the trips of `loop` in
/// whole groups of `size`, and leaves it the rest. `emitGroup` gets the counter
/// of a group's first trip and the carried values, and returns their next ones.
void groupTrips(Emitter &b, scf::ForOp loop, int64_t size,
                function_ref<Values(Value, ValueRange)> emitGroup);

/// Whether a thread reads neighbouring elements in the trips of `loop`, while
/// its neighbour in x reads far away.
bool walksRow(LoadOp load, scf::ForOp loop, IndexAnalysis &indices,
              const Uniformity &uniformity);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_LOOPS_H
