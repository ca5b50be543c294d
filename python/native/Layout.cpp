// Arithmetic on shapes and strides.

#include "Layout.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace sarek::python {

Layout Layout::getDense() const {
  Layout dense{shape, shape};
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    dense.strides[axis] = stride;
  return dense;
}

void Layout::normalize() {
  bool empty = getCount() == 0;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    if (empty || shape[axis] == 1)
      strides[axis] = stride;
}

int64_t Layout::getCount() const {
  int64_t count = 1;
  for (int64_t size : shape)
    count *= size;
  return count;
}

Reach Layout::getReach() const {
  Reach reach{0, 1};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0)
      return {};
    (strides[axis] < 0 ? reach.begin : reach.end) +=
        (shape[axis] - 1) * strides[axis];
  }
  return reach;
}

bool Layout::isDense() const {
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    if (shape[axis] != 1 && strides[axis] != stride)
      return false;
  return true;
}

bool Layout::mayRepeat() const {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] > 1)
      axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  std::ranges::sort(axes);
  int64_t covered = 1;
  for (auto [stride, size] : axes) {
    if (stride < covered)
      return true;
    covered += stride * (size - 1);
  }
  return false;
}

namespace {
struct Copier {
  const Layout &toLayout;
  const Layout &fromLayout;
  int64_t bytes;

  /// `Bytes` is the element's size where that is common, and else zero.
  template <int64_t Bytes>
  void copy(std::byte *to, const std::byte *from, size_t axis) const {
    int64_t size = toLayout.shape[axis];
    int64_t toStep = toLayout.strides[axis] * bytes;
    int64_t fromStep = fromLayout.strides[axis] * bytes;
    if (axis + 1 < toLayout.shape.size()) {
      for (int64_t i = 0; i < size; ++i)
        copy<Bytes>(to + i * toStep, from + i * fromStep, axis + 1);
    } else if (toStep == bytes && fromStep == bytes) {
      std::memcpy(to, from, size * bytes);
    } else {
      for (int64_t i = 0; i < size; ++i)
        std::memcpy(to + i * toStep, from + i * fromStep,
                    Bytes ? Bytes : bytes);
    }
  }
};
} // namespace

void copyElements(std::byte *to, const Layout &toLayout, const std::byte *from,
                  const Layout &fromLayout, int64_t elementBytes) {
  Copier copier{toLayout, fromLayout, elementBytes};
  if (toLayout.isDense() && fromLayout.isDense())
    std::memcpy(to, from, toLayout.getCount() * elementBytes);
  else if (elementBytes == 1)
    copier.copy<1>(to, from, 0);
  else if (elementBytes == 2)
    copier.copy<2>(to, from, 0);
  else if (elementBytes == 4)
    copier.copy<4>(to, from, 0);
  else if (elementBytes == 8)
    copier.copy<8>(to, from, 0);
  else
    copier.copy<0>(to, from, 0);
}

} // namespace sarek::python
