// The shape and strides of an array, and copies between strided arrays.

#ifndef SAREK_PYTHON_LAYOUT_H
#define SAREK_PYTHON_LAYOUT_H

#include "SmallVector.h"

#include <cstdint>

namespace sarek::python {

/// A range of elements, counted from the one whose indices are all zero.
struct Reach {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

using Extents = SmallVector<int64_t, 4>;

struct Layout {
  Extents shape;
  /// In elements.
  Extents strides;

  /// The dense, row-major layout of the same shape.
  Layout getDense() const;
  /// Gives the strides that no index multiplies their dense values, so that
  /// they do not make the engine compile again.
  void normalize();

  int64_t getCount() const;
  Reach getReach() const;
  bool isDense() const;
  /// False only if no two indices name the same element.
  bool mayRepeat() const;
};

/// Copies each element of `from` to the same index of `to`.
void copyElements(std::byte *to, const Layout &toLayout, const std::byte *from,
                  const Layout &fromLayout, int64_t elementBytes);

} // namespace sarek::python

#endif // SAREK_PYTHON_LAYOUT_H
