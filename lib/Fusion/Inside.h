// Tests on the host whether a stage's subscripts lie inside their axes.
//
// The engine proves or checks the accesses that a fused kernel makes. This is
// for those that fusion removes, or moves to other threads. If such a test
// fails at a call, the launches run as they were written, and report the fault.

#ifndef SAREK_LIB_FUSION_INSIDE_H
#define SAREK_LIB_FUSION_INSIDE_H

#include "Stage.h"

namespace sarek::fusion {

/// `value < limit`, or `value <= limit` unless it is strict.
struct Guard {
  Value value, limit;
  bool isUnsigned, isStrict;
};

/// Adds the comparisons that hold wherever a thread gets to `op`. Returns
/// whether they are all that decides if it does.
bool findGuards(Operation *op, SmallVectorImpl<Guard> &guards);

/// Assumes that every thread that gets to `op` has `subscript` from 0 to below
/// `size`, a value of the host. Returns false, and assumes nothing, if a call
/// that makes no mistake could fail the host's test.
bool assumeInside(Operation *op, Value subscript, Value size,
                  const Shape &shape, HostValues &host,
                  Assumptions &assumptions);

/// Keeps the faults of an access to an array of the host, which is about to be
/// removed: by an assumption, or else by a `sarek.check_index` before it.
void keepFaults(Operation *access, const Shape &shape, HostValues &host,
                Assumptions &assumptions);

/// Drops each `sarek.from_end` whose index the stage can assume not to be
/// negative, and each `sarek.check_index` that it can assume to pass. Returns
/// whether there was one.
bool assumeGoodIndices(Stage &stage, HostValues &host);

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_INSIDE_H
