// Moves synchronizing ops out of the branches around them. Such an op is
// called a meeting here, as threads wait for each other at it.

#ifndef SAREK_DIALECT_PREDICATION_H
#define SAREK_DIALECT_PREDICATION_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// Moves the consecutive ops of `run` into a branch at the emitter's position,
/// which runs them only if `active`. Otherwise their results are zero.
void guardOps(Emitter &b, ArrayRef<Operation *> run, Value active);

struct Predication {
  /// Whether every thread must pass an op. Such an op has no regions.
  std::function<bool(Operation *)> isMeeting;
  /// Whether a branch or loop may stay as it is, given that the whole block
  /// reaches it. Without this, none stays.
  std::function<bool(Operation *)> mayStay = nullptr;
  /// Builds the test whether a condition holds in any thread of the block.
  /// Without this, the threads must agree on the trips of each loop.
  std::function<Value(Emitter &, Value)> holdsForAny = nullptr;
};

/// Makes every thread pass every meeting, and skip only the code between them.
/// A thread that would not have reached a meeting gives it arbitrary operands,
/// and does not use its result.
void predicate(KernelOp kernel, const Predication &rules);

} // namespace sarek

#endif // SAREK_DIALECT_PREDICATION_H
