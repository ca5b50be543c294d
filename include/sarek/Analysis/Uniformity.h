// How the values of a kernel in core form differ between a block's threads.

#ifndef SAREK_ANALYSIS_UNIFORMITY_H
#define SAREK_ANALYSIS_UNIFORMITY_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// A claim about the threads that compute a value together: those that are at
/// the same op, on the same trip of every loop around it.
///
///   block_id x * 4         uniform
///   thread_id y            varies along y, and is the same within a row
///   warp_id                varies, but not within a warp
///   n + 2 * thread_id x    varies along x, with stride 2
///   a[thread_id x]         varies along x, with no stride
///   an atomic's result     varies along every axis
struct Variation {
  /// Bit `i` is set if threads that differ on axis `i` may disagree.
  uint8_t axes = 0;
  /// Whether threads of one warp may disagree.
  bool withinWarp = false;
  /// The difference between neighbours in x, if it is a known constant.
  std::optional<int64_t> stride = 0;

  static Variation unknown() { return {0b111, true, std::nullopt}; }

  bool isUniform() const { return axes == 0; }
  bool variesAlong(Axis axis) const {
    return (axes >> static_cast<unsigned>(axis) & 1) != 0;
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
  /// Uses the kernel's block and warp size, where it has them. `root` is the
  /// kernel, or an op in it whose surroundings are taken as uniform.
  explicit Uniformity(Operation *root);

  Variation get(Value value) const { return values.lookup(value); }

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
  Variation transferInWarp(Operation *op, Variation operands) const;
  Variation getThreadId(Axis axis) const;
  std::optional<int64_t> getStride(Operation *op) const;
  bool isSameForWarp(Operation *op) const;

  void flow(Value from, Value to);
  void depend(Value on, Value to);
  void raise(Value value, Variation variation, Value cause);

  Operation *root;
  std::optional<std::array<int32_t, 3>> block;
  int64_t warpSize = 0;
  int64_t partialLanes = 0;
  /// A local array's entry describes its contents.
  DenseMap<Value, Variation> values;
  DenseMap<Value, Value> causes;
  bool changed = false;
};

} // namespace sarek

#endif // SAREK_ANALYSIS_UNIFORMITY_H
