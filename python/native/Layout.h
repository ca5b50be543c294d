// The shape and strides of an array that Python has given or made.

#ifndef SAREK_PYTHON_LAYOUT_H
#define SAREK_PYTHON_LAYOUT_H

#include "Support.h"
#include "sarek-abi/Text.h"

namespace sarek::python {

using Extents = SmallVector<int64_t, 4>;

struct Layout {
  abi::StridedView getView() const {
    return {shape.size(), shape.data(), strides.data(), elementBytes};
  }

  /// Every layout passes through this before its first use. It raises a
  /// LaunchError unless the array fits in 64 bits, at `origin` if it has an
  /// address; any range fits at the default. Strides that are absent, or that
  /// no index multiplies, get their dense values, so that they do not make the
  /// engine compile again.
  void normalize(uint64_t origin = uint64_t{1} << 63) {
    bool isEmpty = getView().isEmpty(), isDense = isEmpty || strides.empty();
    if (strides.empty())
      strides = shape;
    // An array that repeats its elements may have too many to count.
    int64_t count = 1;
    bool overflows = false;
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (isDense || shape[axis] == 1)
        strides[axis] = count;
      overflows |= __builtin_mul_overflow(count, shape[axis], &count);
    }
    overflows |= __builtin_mul_overflow(count, elementBytes, &count);
    if ((overflows && !isEmpty) || !getView().fitsAt(origin))
      refuse(abi::concat("an array of shape [", abi::join(shape),
                         "] and strides [", abi::join(strides),
                         "] covers more bytes than 64 bits can count"));
  }

  Extents shape;
  /// These count elements.
  Extents strides;
  int64_t elementBytes = 0;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_LAYOUT_H
