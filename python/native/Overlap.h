// Where the bytes of any kind of array lie, and whether two arrays share some.

#ifndef SAREK_PYTHON_OVERLAP_H
#define SAREK_PYTHON_OVERLAP_H

#include "Operand.h"

namespace sarek::python {

struct Storage;

/// The bytes from an array's lowest element to its highest.
struct Span {
  bool overlaps(const Span &other) const {
    return storage == other.storage && range.overlaps(other.range);
  }

  /// If null, the range holds addresses, which the host and CUDA devices take
  /// from one space. Otherwise it holds offsets into a vector that no other
  /// library sees.
  const Storage *storage = nullptr;
  abi::ByteRange range;
};

Span getSpan(const Vector &vector);
/// For an array that kernels get as a converted copy, that of the original.
Span getSpan(const Operand &array);

} // namespace sarek::python

#endif // SAREK_PYTHON_OVERLAP_H
