// On which ids of threads and blocks the values of a flat kernel depend.

#ifndef SAREK_ANALYSIS_UNIFORMITY_H
#define SAREK_ANALYSIS_UNIFORMITY_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// A set of ids. The bits for y and z follow those for x.
using Ids = uint8_t;
constexpr Ids kThreadX = 1, kThreadY = 2, kThreadIds = 7;
constexpr Ids kBlockX = 8, kBlockY = 16, kBlockIds = 56;
constexpr Ids kAllIds = kThreadIds | kBlockIds;

/// A claim about the threads that compute a value together: those that are at
/// the same op, on the same trip of every loop around it. If two of them agree
/// on the value's ids, they agree on the value.
///
///   block_id x * 4         block x, and so uniform within a block
///   a[global_id y]         thread y and block y
///   warp_id                all thread ids, but the same within a warp
///   n + 2 * thread_id x    thread x, with stride 2
///   a[thread_id x]         thread x, with no stride
///   an atomic's result     all ids
///
/// An array depends on what its contents do. So a shared tile that is filled
/// from `a[global_id y]` is the same in all blocks of a row.
struct Variation {
  Ids ids = 0;
  /// Whether threads of one warp may disagree.
  bool withinWarp = false;
  /// The difference between neighbours in x, if it is a known constant.
  std::optional<int64_t> stride = 0;
  /// Further ids that decide whether a thread has the value at all, as in
  /// `if (thread_id x < 5) n else undef`. The threads that have it agree, but
  /// just any thread cannot compute it for the others.
  Ids presence = 0;

  /// Whether all threads of a block agree.
  bool isUniform() const { return (ids & kThreadIds) == 0; }
  bool variesAlong(Axis axis) const {
    return (ids & kThreadX << static_cast<unsigned>(axis)) != 0;
  }
  /// A value that is either this one or the other, for all threads alike.
  Variation join(const Variation &other) const;
  /// A value that depends on this one in an unknown way.
  Variation scrambled() const;

  bool operator==(const Variation &) const = default;
};

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Variation &value);

class Uniformity {
public:
  /// Uses the kernel's block and warp size, where it has them. Every shared
  /// array depends on `ofShared`, whatever it holds.
  explicit Uniformity(Operation *op, Ids ofShared = 0);

  Variation get(Value value) const { return values.lookup(value); }

  /// Threads that agree on these ids can share one copy of `value`.
  Ids getIds(Value value) const { return get(value).ids | get(value).presence; }
  /// What makes threads that reach `op` do it differently. For a branch or a
  /// loop, that is what steers it.
  Ids getIds(Operation *op) const;
  /// What steers the branches and loops around `op`.
  Ids getControl(Operation *op) const;

  /// Whether no thread can use `value`, as it comes only from `sarek.undef`.
  bool isUndefined(Value value) const;

  /// How the path through a branch or loop varies.
  Variation getChoice(Operation *op) const;

  /// The values that decide that path.
  static SmallVector<Value, 3> getDeciders(Operation *op);

  /// The value that first made `value` vary, or null if it is the source.
  Value getCause(Value value) const { return causes.lookup(value); }

private:
  void visitRegions(Operation *op);
  void visitOp(Operation *op);
  void visitIf(scf::IfOp op);
  void visitFor(scf::ForOp op);
  void visitWhile(scf::WhileOp op);
  void visitWrite(Operation *op, Value buffer);
  Variation transfer(Operation *op) const;
  Variation transferInBlock(Operation *op, Variation operands) const;
  Variation transferInWarp(Operation *op, Variation operands) const;
  Variation getThreadId(size_t axis) const;
  std::optional<int64_t> getStride(Operation *op) const;
  bool isSameForWarp(Operation *op) const;

  void flow(Value from, Value to);
  void depend(Value on, Value to);
  void raise(Value value, Variation variation, Value cause);

  Operation *root;
  Ids ofShared;
  std::optional<std::array<int32_t, 3>> block;
  int64_t warpSize = 0;
  int64_t partialLanes = 0;
  /// An array's entry describes its contents.
  DenseMap<Value, Variation> values;
  DenseMap<Value, Value> causes;
  bool changed = false;
};

} // namespace sarek

#endif // SAREK_ANALYSIS_UNIFORMITY_H
