// Finds the values of a kernel in core form that are the same throughout a
// launch, and that the host can compute before it.

#ifndef SAREK_LIB_COMPILER_INVARIANCE_H
#define SAREK_LIB_COMPILER_INVARIANCE_H

#include "sarek/Dialect/Emitter.h"
#include "sarek/Proof/Proof.h"

namespace sarek {

/// What a value follows from. Each level includes those before it.
///
///   exp(2.0)                          Constant
///   a * sitofp(grid_dim x)            Launch
///   if (a > 0) a else b               Launch, wherever the branch stands
///   if (thread_id x) a else undef     Launch, as nobody uses the other side
///   if (thread_id x) a else b         Varying
///   a load, or a loop's counter       Varying
///
/// The host computes a value even if no thread reaches it. So it takes only
/// ops that always have a result, and no loop that might not end.
enum class Level : uint8_t { Constant, Launch, Varying };

class Invariance {
public:
  /// With `approximations`, the math library's f32 functions need the device.
  Invariance(KernelOp kernel, bool approximations);

  Level get(Value value) const {
    return levels.lookup_or(value, Level::Varying);
  }
  bool varies(Value value) const { return get(value) == Level::Varying; }

  /// Those that do not vary, each after its sources.
  ArrayRef<Value> getValues() const { return values; }

  /// What a value that does not vary is computed from. The result of a branch
  /// has a condition and two choices, or else just the one choice that counts.
  static Values getSources(Value value);

private:
  bool isComputable(Operation *op) const;
  void visit(Value value);

  bool approximations;
  DenseMap<Value, Level> levels;
  SmallVector<Value> values;
};

} // namespace sarek

#endif // SAREK_LIB_COMPILER_INVARIANCE_H
