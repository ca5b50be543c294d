// Bounds each integer of a kernel, under the conditions around its use.

#ifndef SAREK_LIB_PROOF_BOUNDS_H
#define SAREK_LIB_PROOF_BOUNDS_H

#include "Steps.h"
#include "sarek/Analysis/IndexAnalysis.h"

#include <deque>

namespace sarek::proof {

/// The conditions that hold at some place: its own, and those of `outer`.
struct Context {
  /// A value or a difference that a comparison bounds.
  struct Quantity {
    Polynomial sum;
    Step range;
  };

  const Context *outer = nullptr;
  /// False if no thread gets here.
  Step isReached = 0;
  /// How many of the conditions are those of selects and of branches' results.
  int choices = 0;

  Value condition;
  bool truth = false;

  /// A comparison that holds, if `left` is set, and what follows from it.
  Value left, right;
  Predicate predicate = Predicate::eq;
  SmallVector<Quantity, 0> quantities;
};

/// `Ranges` bounds a value with what the compiler knows. This writes the steps
/// that bound it once the launch is known, and also uses the conditions under
/// which a thread gets to an op:
///
///   i, under i < n            at most n - 1
///   y * w + x                 from the bounds of y, w and x
///   m - t, under t <= m       not negative, as the condition bounds m - t
///   k, for k in 0 to n by 8   at most the last multiple of 8 below n
///   s, while s > 0: s /= 2    from 1 to its first value, by a fixed point
///
/// It assumes no check to have passed, and no loop to have ended by its own
/// condition, because a thread goes on after a fault.
class Bounds {
public:
  Bounds(KernelOp kernel, int64_t warpSize, Steps &steps);

  const Context *getContext(Block *block);
  Step get(Value value, const Context *context);
  /// True if `truth` is, or if no thread gets to the context.
  Step holds(Step truth, const Context *context);
  /// Bounds what the loops carry on. No question may follow.
  void finish();

private:
  // Conditions.cpp
  Context *extend(const Context *outer);
  const Context *assume(const Context *outer, Value condition, bool truth);
  const Context *assumeOrder(const Context *outer, Predicate predicate, Value a,
                             Value b);
  Step refine(Value value, Step range, const Context *context);
  Step evaluate(const Polynomial &sum, const Context *context);
  Step findComparison(arith::CmpIOp compare, const Context *context);
  Step findLess(Value a, Value b, bool isUnsigned, const Context *context);
  static std::optional<bool> findTruth(Value condition, const Context *context);

  // Bounds.cpp
  bool isInvariant(Value value);
  Step find(Value value, const Context *context);
  Step findInput(Value value, const abi::Slot &slot);
  Step findSize(abi::SlotKind kind, size_t axis);
  Step findId(Atom id);
  Step findCounter(scf::ForOp loop, const Context *context);
  Step findChoice(const Choice &choice, const Context *context);
  std::optional<Step> findRunningSum(Value value);
  Step alignProduct(Value value, Step range, const Context *context);
  std::optional<Step> findRemainder(arith::SubIOp difference,
                                    const Context *context);

  Steps &steps;
  int64_t warpSize;
  Ranges ranges;
  IndexAnalysis indices;
  std::deque<Context> contexts;
  const Context *root;
  DenseMap<Block *, const Context *> ofBlock;
  DenseMap<std::tuple<const Context *, Value, int>, const Context *> assumed;
  DenseMap<std::pair<Value, const Context *>, Step> known;
  DenseSet<Value> invariant;
  /// What each loop carries, by the operand that gives its next value.
  llvm::MapVector<OpOperand *, Step> carried;
  int depth = 0;
};

} // namespace sarek::proof

#endif // SAREK_LIB_PROOF_BOUNDS_H
