// Counts the trips of loops from the ranges of their integers.

#ifndef SAREK_ANALYSIS_TRIPS_H
#define SAREK_ANALYSIS_TRIPS_H

#include "sarek/Analysis/IndexAnalysis.h"

namespace sarek {

/// The fewest and the most trips that any thread makes.
struct Trips {
  int64_t fewest, most;
};

/// Has an answer if the step is constant and there are fewer than 2^31 trips.
std::optional<Trips> boundTrips(scf::ForOp loop, Ranges &ranges);

/// The trips of an `scf.for` or `scf.while`, if every thread makes as many. The
/// latter is run in the abstract, and so is known only if it is short.
std::optional<int64_t> countTrips(Operation *loop, Ranges &ranges);

/// Whether the loop shifts an integer to the right until it is zero, as that of
/// an integer power does. It then makes at most 64 trips.
bool countsBits(scf::WhileOp loop);

/// Whether a loop is known to end after so few trips that a fault need not end
/// it.
bool endsSoon(Operation *loop, Ranges &ranges);

/// A cold loop is expected to run rarely, so it is not worth unrolling.
void markCold(Operation *loop);
bool isCold(Operation *loop);

/// Whether `op` is an `scf.if` on a `sarek.likely`, so its else side is rare.
bool isLikelyBranch(Operation *op);

} // namespace sarek

#endif // SAREK_ANALYSIS_TRIPS_H
