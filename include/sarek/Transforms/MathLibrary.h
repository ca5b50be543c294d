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

/// Builds the results of `op`, which works on f32 or f64, at the builder's
/// insertion point.
SmallVector<Value> expandMath(OpBuilder &builder, MathOp op, MathTarget target);

} // namespace sarek

#endif // SAREK_TRANSFORMS_MATHLIBRARY_H
