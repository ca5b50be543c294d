// Emits the code of one gang of threads.

#ifndef SAREK_LIB_TARGET_CPU_VECTORIZER_H
#define SAREK_LIB_TARGET_CPU_VECTORIZER_H

#include "Gang.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/OpBudget.h"

namespace sarek {

/// What one of the kernel's values is in each thread of a gang.
struct Lanes {
  /// A vector or a scalar for each part, or one that all parts share.
  Values parts;
  /// For a scalar, lane `k` holds the scalar plus `k * stride`.
  int64_t stride = 0;

  Value operator[](int part) const {
    return parts[parts.size() > 1 ? part : 0];
  }
  bool isVector() const { return isa<VectorType>(parts.front().getType()); }
  int getCount() const { return static_cast<int>(parts.size()); }
};

/// The active lanes of each part. No parts mean that all are active. Unless the
/// code is speculated, at least one lane of the gang is.
struct Mask {
  Values parts;

  bool isFull() const { return parts.empty(); }
  Value operator[](int part) const { return isFull() ? Value() : parts[part]; }
};

class Vectorizer {
public:
  /// `first` holds the ids of the gang's first thread.
  Vectorizer(Emitter &b, OpBudget &budget, const Uniformity &uniformity,
             const Shapes &shapes, const VectorIsa &isa, Gang gang,
             std::array<Value, 3> first)
      : b(b), budget(budget), uniformity(uniformity), shapes(shapes),
        target(isa), gang(gang), first(first) {}

  void emit(Block &body) { emitBlock(body, {}); }

private:
  // Vectorizer.cpp: values and masks.
  Lanes get(Value value) const;
  int getCount(Value value) const;
  bool isVector(Value value) const { return !uniformity.get(value).stride; }
  VectorType getVectorType(Type scalar) const;
  Value iota(Type scalar, int64_t step);
  Value getVector(const Lanes &lanes, int part);
  /// The parts of `lanes`, in the form that the analysis gives to `like`.
  Values conform(const Lanes &lanes, Value like);
  Values conform(ValueRange values, ValueRange like);
  void bind(ValueRange values, ValueRange parts);
  Value getLane(const Lanes &lanes, int part, OpFoldResult lane);
  Value getActiveLane(const Lanes &lanes, const Mask &mask);
  Value getBits(Value mask);
  Value any(ValueRange masks);
  Value all(ValueRange masks);
  /// Passes `state` through `body` for each lane of `mask`, or else all, in a
  /// loop.
  Values forEachLane(Value mask, ValueRange state,
                     function_ref<Values(Value, ValueRange)> body);
  Mask restrict(const Mask &mask, Value condition, bool holds);
  void emitBlock(Block &block, const Mask &mask);
  void emitOp(Operation *op, const Mask &mask);
  Operation *emitLongConversion(Operation *op, Value source, Value active);
  void emitArithmetic(Operation *op, const Mask &mask);

  // VectorizeControl.cpp
  bool mayCopy(Operation *op);
  bool isUniformChoice(Operation *op) const;
  Values emitRegion(Region &region, ValueRange results, const Mask &mask);
  void emitIf(scf::IfOp op, const Mask &mask);
  Values emitMaskedIf(scf::IfOp op, const Mask &mask);
  Values emitMaskedSide(Region &side, scf::IfOp op, const Mask &mask);
  bool canSpeculate(Region &region) const;
  bool dependsOnData(Value condition) const;
  Values blend(ValueRange results, const Mask &mask, ValueRange chosen,
               ValueRange others);
  void emitFor(scf::ForOp op, const Mask &mask);
  void emitWhile(scf::WhileOp op, const Mask &mask);
  Values emitLockstepTrips(scf::WhileOp op, ValueRange inits);
  Values emitMaskedWhile(scf::WhileOp op, ValueRange inits, const Mask &mask);

  // VectorizeMemory.cpp
  struct Run;
  Lanes getIndex(Operation *access, Value buffer, Value index);
  std::optional<Run> findRun(Operation *access, Value buffer, Value index,
                             const Lanes &lanes);
  Value getPermutedBase(Value index, arith::XOrIOp permutation, int part);
  Value permute(Value vector, Value indices);
  Value flip(Value vector, Value key);
  Value ifAnyActive(const Mask &mask, int part, Type result,
                    function_ref<Value()> body);
  bool keepsWholeRows(Operation *access);
  Value loadWholeRows(LoadOp op, Value base);
  void emitLoad(LoadOp op, const Mask &mask);
  void emitStore(StoreOp op, const Mask &mask);
  void emitAtomic(AtomicOp op, const Mask &mask);
  bool emitCombinedAtomic(AtomicOp op, const Lanes &index, const Mask &mask);

  // VectorizeShuffles.cpp
  void emitRecord(const Record &record, const Mask &mask);
  Value getFirstField(const Record &record, Value index);
  Values locateRows(const Record &record, int part, const Mask &mask);
  Values loadRows(const Record &record, int part, const Mask &mask);
  Values loadDense(const Record &record, Value first, Value mask);
  void storeRecords(const Record &record, int part, const Mask &mask);

  // VectorizeFields.cpp
  const Record *findLoaded(ValueRange fields) const;
  bool areAlike(ValueRange fields) const;
  int countSavedShuffles(ValueRange fields, int depth, int &ops) const;
  /// LLVM cuts a vector of any other length into needlessly small pieces.
  int64_t getPaddedLength(int64_t fields) const {
    return static_cast<int64_t>(llvm::PowerOf2Ceil(fields * gang.lanes));
  }
  Value concatenate(ValueRange vectors, int64_t length = 0);
  Value emitInterleaved(ValueRange fields, int part);
  /// What a record of stores writes, or null if its fields are better computed
  /// one by one.
  Value computeInterleaved(const Record &record, int part);

  // VectorizeGuesses.cpp
  Values gatherFields(const Record &record, Value index, Value mask);
  Values loadByGuess(const Record &record, int part, const Mask &mask);
  std::array<Value, 2> findEndLanes(Value mask);

  // Prefetch.cpp
  void emitPrefetch(Operation *access, Value index);
  void prefetchRecords(const Record &record, Value first);
  void prefetchRow(const Record &record, Value row);
  void prefetch(Operation *access, int part);
  Value getStepOf(Value index, Operation *loop, int part);

  // VectorizeWarps.cpp
  void emitShuffle(ShuffleOp op);
  void emitVote(Operation *op, const Mask &mask);

  Emitter &b;
  OpBudget &budget;
  const Uniformity &uniformity;
  const Shapes &shapes;
  Ranges ranges{LaunchSizes()};
  IndexAnalysis indices{ranges, IndexAnalysis::Linear};
  VectorIsa target;
  Gang gang;
  std::array<Value, 3> first;
  DenseMap<Value, Lanes> values;
  /// What each dense record has loaded, as it lies in memory.
  DenseMap<const Record *, Lanes> memoryOf;
  int64_t copiedOps = 0;
  /// Code that seldom runs is not worth further copies.
  bool isInRareCode = false;
};

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_VECTORIZER_H
