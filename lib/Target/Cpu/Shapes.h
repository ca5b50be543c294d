// Finds the accesses that a vector of threads can make without a gather or
// mask.

#ifndef SAREK_LIB_TARGET_CPU_SHAPES_H
#define SAREK_LIB_TARGET_CPU_SHAPES_H

#include "sarek/Analysis/Buffers.h"
#include "sarek/Analysis/Uniformity.h"

#include <list>

namespace sarek {

/// A smaller array is taken to be in a cache.
constexpr int64_t kMinUncachedBytes = 2 << 20;

/// Loads, or stores, of neighbouring elements in each thread. These are called
/// the fields of its record.
struct Record {
  /// Where the records of neighbouring threads lie.
  enum Layout : uint8_t {
    /// One after another.
    Dense,
    /// Anywhere, as the rows of a tile do. The fields are then a power of two,
    /// and all have an access.
    Apart,
    /// Probably one after another or in the same place, as for `a[x / 2]` and
    /// `a[min(x, n)]`.
    Window,
    /// Probably one after another but for one jump, as for `a[(x + 1) % n]`.
    Broken
  };

  /// For each field, its access, or null. The first field has one.
  SmallVector<Operation *> fields;
  /// The first of the loads, or the last of the stores, which acts for all.
  Operation *leader;
  Layout layout;
};

class Shapes {
public:
  Shapes(KernelOp kernel, const Uniformity &uniformity, int lanes, bool guesses,
         bool hasWholeVectors);

  const Record *findRecord(Operation *access) const {
    return records.lookup(access);
  }

  /// Whether every lane, active or not, stays within a shared array.
  bool isInside(Operation *access) const { return inside.contains(access); }

  /// For a contiguous access of a shared array, how far the first lane is from
  /// the start of an aligned vector, if that is constant.
  std::optional<int64_t> findShift(Operation *access) const {
    auto found = shifts.find(access);
    return found == shifts.end() ? std::nullopt : std::optional(found->second);
  }

  /// Whether no other access of its large array is further ahead in memory.
  bool leadsStream(Operation *access) const { return leaders.contains(access); }

private:
  /// The usual distance between the values of neighbouring threads.
  struct Guess {
    int64_t stride;
    Record::Layout layout;
  };

  void findLeaders(Block &block);
  void findRecords(Block &block);
  void addRecords(ArrayRef<Operation *> accesses, Guess guess);
  std::optional<Guess> guessStride(Value value, int depth) const;
  std::optional<Guess> classify(Operation *access) const;

  const Uniformity &uniformity;
  int64_t lanes;
  /// Whether a record may be a window, or broken. That takes masked loads, a
  /// permutation by run-time indices, and more code.
  bool guesses;
  Ranges ranges;
  IndexAnalysis indices;
  std::list<Record> storage;
  DenseMap<Operation *, const Record *> records;
  DenseSet<Operation *> inside, leaders;
  DenseMap<Operation *, int64_t> shifts;
};

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_SHAPES_H
