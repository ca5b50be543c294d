// Rewrites integers into what the index analysis knows them to be.

#ifndef SAREK_LIB_OPTIMIZE_SIMPLIFY_H
#define SAREK_LIB_OPTIMIZE_SIMPLIFY_H

#include "Support.h"

namespace sarek {

/// Emits a `Linear` polynomial.
Value emitSum(Emitter &b, const Polynomial &sum, Type type,
              IndexAnalysis &indices);

/// A cheaper or more regular form of a division, a clamp or a load from a
/// table, or else null.
/// `indices` is `Linear`. With `t` below 16:
///
///   (16 * y + t) % 16   t
///   (16 * y + t) / 32   y / 2
///   min(t + 1, 16)      t + 1
Value simplifyInteger(Emitter &b, Operation *op, IndexAnalysis &indices);

/// Which loops with few trips `foldRanges` unrolls.
enum class Unrolling : uint8_t {
  /// Only those with one trip.
  None,
  /// Those whose trips make a record, or pass a barrier.
  Needed,
  /// Also those with very few trips, as suits a CPU.
  Short,
  /// All, as suits a GPU.
  All,
  /// All, even if that makes much code.
  Whole
};

struct FoldCounts {
  int64_t branches = 0, loops = 0;
};

/// Does to `block` what --sarek-fold-ranges does to a kernel.
FoldCounts foldRanges(Block &block, Ranges &ranges, Unrolling unrolling);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_SIMPLIFY_H
