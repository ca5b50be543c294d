// What follows from a flag that branches and loops pass on.

#ifndef SAREK_LIB_PROOF_FLAGS_H
#define SAREK_LIB_PROOF_FLAGS_H

#include "sarek/Dialect/Emitter.h"

namespace sarek::proof {

/// If `flag` is a result or an argument of a branch or a loop, the comparisons
/// from before that op without which it is never true. After
///
///   done = False
///   for ...: done = i < n and ...
///
/// `done` implies `i < n`.
Values findImpliedComparisons(Value flag);

} // namespace sarek::proof

#endif // SAREK_LIB_PROOF_FLAGS_H
