// Where the bytes of any kind of array lie, and whether two arrays share some.

#ifndef SAREK_PYTHON_OVERLAP_H
#define SAREK_PYTHON_OVERLAP_H

#include "Operand.h"

namespace sarek::python {

struct Storage;

/// The bytes from an array's lowest element to its highest.
struct Span {
  bool overlaps(const Span &other) const {
    return storage == other.storage && begin < other.end && other.begin < end &&
           begin != end && other.begin != other.end;
  }

  /// If null, the bounds are addresses, which the host and CUDA devices take
  /// from one space. Otherwise they are offsets into a vector that no other
  /// library sees.
  const Storage *storage = nullptr;
  uint64_t begin = 0, end = 0;
};

Span getSpan(const Vector &vector);
/// For an array that kernels get as a converted copy, that of the original.
Span getSpan(const Operand &array);

} // namespace sarek::python

#endif // SAREK_PYTHON_OVERLAP_H
