// A summary of a kernel's loads, by which plans are chosen.

#ifndef SAREK_LIB_OPTIMIZE_LOADS_H
#define SAREK_LIB_OPTIMIZE_LOADS_H

#include "Support.h"

namespace sarek {

/// Counts the loads from arguments that one thread makes.
struct Loads {
  explicit Loads(KernelOp kernel);

  /// Whether a thread's loops matter more than its start and its end.
  bool isLong() const { return all >= 64; }

  double all = 0;
  /// Those in which each thread walks a row of its own.
  double walked = 0;
  /// Those that differ between the threads of a row, and not between rows.
  double sharedByRows = 0;
  /// Whether neighbouring threads may load elements that are not neighbours.
  bool gathers = false;
  /// The most values that one loop carries, and at least one.
  int64_t carried = 1;
};

/// The largest power of two that is at most `value`, within the limits.
int32_t floorToPower(int64_t value, int64_t least, int64_t most);

/// The largest power of two from `least` to `most` that covers `extent` threads
/// with few more idle ones than `least` does.
int32_t fitPower(int64_t extent, int64_t least, int64_t most);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_LOADS_H
