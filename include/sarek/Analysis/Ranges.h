// The ranges of a kernel's integers.

#ifndef SAREK_ANALYSIS_RANGES_H
#define SAREK_ANALYSIS_RANGES_H

#include "sarek/Analysis/Polynomial.h"
#include "llvm/IR/ConstantRange.h"

namespace sarek {

llvm::CmpInst::Predicate toLlvm(arith::CmpIPredicate predicate);

/// The threads in a block and the blocks in the grid on each axis, or zero
/// where a size is not known.
struct LaunchSizes {
  std::array<int64_t, 3> block{}, grid{};
};

/// The values that an integer can have in any thread. The more is known of the
/// launch, the tighter they are. In blocks of 256:
///
///   thread_id x              0 to 255
///   global_id x % 8          0 to 7
///   global_id x < n          true, in a grid of 4 where n is 1024
///
/// Ranges are found on demand, so a pass may ask about the ops that it makes.
/// It must erase none while it asks.
class Ranges {
public:
  explicit Ranges(const LaunchSizes &sizes) : sizes(sizes) {}
  /// Reads the sizes from `function`, if that is a kernel.
  explicit Ranges(Operation *function);
  /// For asking "what if": `assume` sets values, and what depends on them
  /// within `scope` is found anew.
  Ranges(Ranges &outer, Operation *scope)
      : sizes(outer.sizes), box(outer.box), outer(&outer), scope(scope) {}

  llvm::ConstantRange get(Value value);
  /// The range of the polynomial's value modulo 2^64.
  llvm::ConstantRange get(const Polynomial &polynomial);
  /// The value, extended by its sign, if there is only one.
  std::optional<int64_t> getSingle(Value value);

  /// Assumptions come before any question whose answer they would change.
  void assume(Value value, const llvm::ConstantRange &range);
  void assumeThread(std::array<int64_t, 3> position) { thread = position; }
  /// The first and the last block on each axis.
  using Box = std::array<std::array<int64_t, 2>, 3>;
  void assumeBlocks(const Box &blocks) { box = blocks; }

  const LaunchSizes &getSizes() const { return sizes; }

private:
  llvm::ConstantRange find(Value value);
  llvm::ConstantRange findArgument(BlockArgument argument);
  llvm::ConstantRange findArithmetic(Operation *op);
  llvm::ConstantRange findId(Atom::Kind kind, size_t axis) const;

  LaunchSizes sizes;
  std::optional<std::array<int64_t, 3>> thread;
  std::optional<Box> box;
  Ranges *outer = nullptr;
  Operation *scope = nullptr;
  DenseMap<Value, llvm::ConstantRange> known;
  int depth = 0;
};

} // namespace sarek

#endif // SAREK_ANALYSIS_RANGES_H
