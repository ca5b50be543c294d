// The indices that can leave their axis only at the ends of a range of threads
// or trips, and the test that they do not.

#ifndef SAREK_LIB_OPTIMIZE_EDGES_H
#define SAREK_LIB_OPTIMIZE_EDGES_H

#include "Support.h"
#include "mlir/IR/IRMapping.h"

namespace sarek {

/// The checks and `from_end` ops of some code that starts at `start`, as far as
/// a test before that op can make them needless.
///
/// Each index is a sum. Its *moving* terms are multiples of the counters of the
/// loops in that code, or of the thread's id in x. The others can be computed
/// at `start`. If the sum lies inside the axis at both ends of the moving
/// terms, and these are too near for it to wrap between them, it always lies
/// inside.
class Edges {
public:
  /// Indices that differ only by constants.
  struct Family {
    SmallVector<std::pair<Value, int64_t>> terms;
    Type type;
    Value size;
    int64_t lowestOffset, highestOffset;
  };
  /// The first and the last value of a term, or the lowest and highest of a
  /// sum.
  using Ends = std::array<Value, 2>;

  /// Unless `spansThreads`, ids do not count as moving.
  Edges(Operation *start, bool spansThreads, IndexAnalysis &indices);

  /// Adds the ops in `root` whose sums and sizes pass `admits`. Returns whether
  /// one of them has a moving term.
  bool collect(Operation *root, function_ref<bool(Operation *)> isLeftAlone,
               function_ref<bool(Value)> admits);

  /// Overrides the ends of a loop's counter.
  void setEnds(Value counter, Ends ends) { overridden[counter] = ends; }
  /// These emit code before `start`. The ends of a family have 64 bits.
  Ends emitEnds(const Family &family);
  Value emitSize(const Family &family);
  Value emitTest();

  /// Removes the ops from a copy of the code that runs only if the test passes.
  void drop(const IRMapping &copy, Region &region) const;

  llvm::MapVector<std::tuple<const Polynomial *, Value, Type>, Family> families;
  SmallVector<Operation *> ops;

private:
  bool isBefore(Value value) const;
  bool canHoist(Value value) const;
  Value hoist(Value value);
  scf::ForOp findInnerLoop(Value counter) const;
  bool isThreadX(Value value) const;
  Ends emitEnds(Value term);
  /// The distance between the family's ends, if that is a constant.
  std::optional<int64_t> findSpan(const Family &family) const;
  Value emitNoWrap(const Family &family);

  Operation *start;
  IndexAnalysis &indices;
  /// The threads in x, or zero if their ids do not move.
  int64_t threads;
  Emitter b;
  IRMapping hoisted;
  DenseMap<Value, Ends> overridden;
};

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_EDGES_H
