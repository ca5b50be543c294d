// The values that a pipeline's host code computes, and what fusion assumes of
// them.

#ifndef SAREK_LIB_FUSION_HOSTVALUES_H
#define SAREK_LIB_FUSION_HOSTVALUES_H

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "sarek/Analysis/Polynomial.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Fusion/Fusion.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace sarek::fusion {

/// Whether the pipeline computes `value`, and not a thread.
bool isHostValue(Value value);

/// Returns the array that a stage's body has cast to get `array`.
Value skipCasts(Value array);

/// If `view` reshapes a temporary of one axis to several, returns the
/// temporary. Stages access it in place of the view.
Value getFlatTemp(Operation *view);

/// Compares ops without regions by what they compute.
struct SameComputation : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(const Operation *op);
  static bool isEqual(const Operation *a, const Operation *b);
};

/// What must hold at a call for the fused launches to be right.
struct Assumptions {
  /// Each array overlaps neither itself nor those listed for it.
  llvm::MapVector<Value, llvm::SmallSetVector<Value, 4>> disjoint;
  /// Values of the host that must be true.
  llvm::SetVector<Value> conditions;

  void add(const Assumptions &other);
};

enum class Overlap : uint8_t {
  Never,
  /// It depends on the arguments of a call, which rarely overlap.
  Unlikely,
  /// They are different views of one array.
  Likely,
  Same
};

/// Numbers the values of one run of launches in a block: equal values have one
/// representative, which is available after the last launch.
class HostValues {
public:
  HostValues(ArrayRef<LaunchOp> launches, const KnownArrays &known);
  /// Erases the ops that were made here and found no use.
  ~HostValues();

  Value getRepresentative(Value value);
  Value getIndex(OpFoldResult size);
  Value getIndex(int64_t size);
  Value getSize(Value array, int64_t axis);

  /// Computes on the host, after the last launch.
  template <typename Op, typename... Arguments>
  Value compute(Arguments... arguments) {
    return getRepresentative(builder.createOrFold<Op>(arguments...));
  }
  /// Computes a polynomial of the host's values, as an index.
  Value compute(const Polynomial &polynomial);
  /// Computes whether `value`, an index, lies from 0 to `most`.
  Value isWithin(Value value, int64_t most);
  /// Computes whether all of `assumptions` hold.
  Value test(const Assumptions &assumptions);

  Overlap getOverlap(Value a, Value b) const;
  /// Whether `array` is a temporary that nothing but these launches sees, and
  /// only as a whole. Its contents are undefined before the first.
  bool isPrivate(Value array) const { return privateTemps.contains(array); }

  /// Inserts after the last launch, and after all that has been computed.
  Emitter builder;

private:
  struct Listener : OpBuilder::Listener {
    void notifyOperationInserted(Operation *op,
                                 OpBuilder::InsertPoint) override {
      made.push_back(op);
    }
    SmallVector<Operation *> made;
  };

  Value findRepresentative(Value value);
  Value getRoot(Value array) const;

  const KnownArrays &known;
  Listener listener;
  int depth = 0;
  DenseSet<Value> privateTemps;
  llvm::MapVector<Value, Value> representatives;
  std::map<int64_t, Value> constants;
  DenseMap<std::pair<Value, int64_t>, Value> sizes, rangeTests;
  DenseSet<Operation *, SameComputation> computations;
};

/// Names an array in a remark: by the name in its location, or as "argument 2".
std::string describeArray(Value array);

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_HOSTVALUES_H
