// On which of a thread's ids each value depends.

#ifndef SAREK_LIB_OPTIMIZE_DEPENDENCE_H
#define SAREK_LIB_OPTIMIZE_DEPENDENCE_H

#include "Support.h"

namespace sarek {

/// A set of ids.
using Ids = uint8_t;
constexpr Ids kThreadX = 1, kThreadY = 2, kBlockX = 4, kBlockY = 8;
constexpr Ids kThreadIds = kThreadX | kThreadY, kBlockIds = kBlockX | kBlockY;
constexpr Ids kAllIds = kThreadIds | kBlockIds;

/// Threads that agree on a value's ids, and run in step, agree on the value.
///
///   a[global_id y]          thread y and block y
///   an atomic's result      all
///
/// An array depends on what its contents do. So a shared tile that is filled
/// from `a[global_id y]` is the same in all blocks of a row.
class Dependence {
public:
  /// Shared arrays depend on `ofArrays` in any case.
  Dependence(KernelOp kernel, Ids ofArrays);

  Ids get(Value value) const { return values.lookup(value); }
  /// What makes threads that reach `op` do it differently. For a branch or
  /// loop, that is what steers it.
  Ids get(Operation *op) const;
  /// What steers the branches and loops around `op`.
  Ids getControl(Operation *op) const;

private:
  void visit(Operation *op, Ids control);
  void flow(ValueRange from, ValueRange to, Ids more);
  void raise(Value value, Ids ids);

  Ids ofArrays;
  DenseMap<Value, Ids> values;
  bool changed = false;
};

/// The ids in which the threads that `plan` joins differ.
Ids getJoinedIds(const Plan &plan);

/// How many of those threads disagree on something that depends on `ids`.
int32_t countCopies(const Plan &plan, Ids ids);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_DEPENDENCE_H
