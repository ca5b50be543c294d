// The math library: branch-free expansions of math functions into arithmetic.

#ifndef SAREK_TRANSFORMS_MATHLIBRARY_H
#define SAREK_TRANSFORMS_MATHLIBRARY_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

struct MathTarget {
  /// Whether the device has CUDA's approximate instructions. The library then
  /// uses them, through `sarek.approx`, where they meet the ULP limit.
  bool approximations = false;
};

/// Builds the results of `op`, which `widenNarrowFloats` would leave as it is,
/// at the builder's insertion point.
SmallVector<Value> expandMath(OpBuilder &builder, MathOp op, MathTarget target);

/// Rewrites the scalar arithmetic and math on f16 and bf16 within `root` to
/// work in f32, and rounds each result to nearest, as if only once. On those
/// types it leaves constants, `bitcast`, `select`, `nextafter`, and conversions
/// between f16 and f32.
void widenNarrowFloats(Operation *root);

/// Widens the narrow floats within `root`, and expands each of its math ops.
void expandAllMath(Operation *root, MathTarget target);

} // namespace sarek

#endif // SAREK_TRANSFORMS_MATHLIBRARY_H
