// The math library: branch-free expansions of math functions into arithmetic.

#ifndef SAREK_TRANSFORMS_MATHLIBRARY_H
#define SAREK_TRANSFORMS_MATHLIBRARY_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

struct MathTarget {
  /// Whether the device has the instructions of `sarek.approx`. The library
  /// then uses them where they meet a function's limit on its error.
  bool approximations = false;
};

/// Rewrites the scalar arithmetic and math on narrow floats within `root` to
/// work in f32, and rounds each result to nearest, as if only once. On those
/// types it leaves constants, `bitcast`, `select`, `nextafter`, and conversions
/// between f16 and f32.
void widenNarrowFloats(Operation *root);

/// Widens the narrow floats within `root`, and expands each of its math ops.
/// Fails if that passes the op budget.
LogicalResult expandAllMath(Operation *root, MathTarget target);

} // namespace sarek

#endif // SAREK_TRANSFORMS_MATHLIBRARY_H
