// Finds the accesses that a vector of threads can make without a gather or
// mask.

#ifndef SAREK_LIB_TARGET_CPU_SHAPES_H
#define SAREK_LIB_TARGET_CPU_SHAPES_H

#include "sarek/Analysis/Buffers.h"
#include "sarek/Analysis/Uniformity.h"

#include <list>

namespace sarek {

/// Loads, or stores, of neighbouring elements in each thread. These are called
/// the fields of its record.
struct Record {
  /// For each field, its access, or null. The first field has one.
  SmallVector<Operation *> fields;
  /// The first of the loads, or the last of the stores, which acts for all.
  Operation *leader;
  /// Whether the records of neighbouring threads lie apart, as the rows of a
  /// tile do. The fields are then a power of two, and all have an access.
  bool isApart = false;
};

class Shapes {
public:
  Shapes(KernelOp kernel, const Uniformity &uniformity, int lanes,
         bool hasWholeVectors);

  const Record *findRecord(Operation *access) const {
    return records.lookup(access);
  }

  /// Whether every lane, active or not, stays within a shared array.
  bool isInside(Operation *access) const { return inside.contains(access); }

  /// If the index seems to rise by 0 or 1 from each thread to the next, as that
  /// of `a[x / 2]` or `a[min(x, n)]` does, the part of it that varies.
  Value findWindow(LoadOp load) const;

private:
  void findRecords(Block &block);
  void addRecords(ArrayRef<Operation *> accesses, int64_t stride);
  bool risesSlowly(Value value, int depth) const;

  const Uniformity &uniformity;
  int64_t lanes;
  Ranges ranges;
  IndexAnalysis indices;
  std::list<Record> storage;
  DenseMap<Operation *, const Record *> records;
  DenseSet<Operation *> inside;
};

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_SHAPES_H
