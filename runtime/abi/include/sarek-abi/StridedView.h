// The bytes that a strided array covers, and whether arrays overlap. Launch
// checks, staging, pipelines and Python all ask here.

#ifndef SAREK_ABI_STRIDEDVIEW_H
#define SAREK_ABI_STRIDEDVIEW_H

#include "sarek-abi/SmallVector.h"

#include <algorithm>
#include <cstdint>
#include <optional>

namespace sarek::abi {

/// The addresses, or the offsets into some memory, from `begin` up to `end`.
struct ByteRange {
  uint64_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool covers(ByteRange other) const {
    return other.empty() || (begin <= other.begin && other.end <= end);
  }
  /// The intersection, which may be empty.
  ByteRange clip(ByteRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool overlaps(ByteRange other) const { return !clip(other).empty(); }
  /// The smallest range that covers both.
  ByteRange join(ByteRange other) const {
    if (empty() || other.empty())
      return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }

  uint64_t begin = 0, end = 0;
};

/// The bytes of an array, from its lowest to just past its highest. They count
/// from its origin, which is the element whose indices are all zero.
struct RelativeRange {
  int64_t size() const { return end - begin; }
  ByteRange at(uint64_t origin) const { return {origin + begin, origin + end}; }

  int64_t begin = 0, end = 0;
};

/// A product that wraps, for strides that no index multiplies: those of an
/// empty array, and of an axis of size 1.
inline int64_t multiplyWrapping(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
}

/// The shape and strides of an array, which it does not own. Its functions are
/// defined for any numbers, unless their comments say otherwise.
class StridedView {
public:
  /// Strides count elements, and may be zero or negative. Null `strides` stand
  /// for those of a dense array: one that is row-major and has no gaps.
  StridedView(size_t rank, const int64_t *shape, const int64_t *strides,
              int64_t elementBytes)
      : rank(rank), shape(shape), strides(strides), elementBytes(elementBytes) {
  }

  /// The dense array of the same shape.
  StridedView asDense() const { return {rank, shape, nullptr, elementBytes}; }

  /// A negative size, which the checks of a launch refuse, counts as zero.
  bool isEmpty() const {
    for (size_t axis = 0; axis < rank; ++axis)
      if (shape[axis] <= 0)
        return true;
    return false;
  }

  /// The number of elements. It wraps if `asDense()` has no range.
  int64_t getCount() const { return multiplySizesFrom(0); }

  int64_t getStride(size_t axis) const {
    return strides ? strides[axis] : multiplySizesFrom(axis + 1);
  }

  /// Gives nothing if the range or its size does not fit in 64 bits.
  std::optional<RelativeRange> findRange() const {
    bool overflows = false;
    RelativeRange range = measure(overflows);
    return overflows ? std::nullopt : std::optional(range);
  }

  /// Is only for a view that `findRange` or `fitsAt` has accepted.
  RelativeRange getRange() const {
    bool overflows = false;
    return measure(overflows);
  }

  /// Whether each byte has an address if the origin has this one.
  bool fitsAt(uint64_t origin) const {
    std::optional<RelativeRange> range = findRange();
    return range && range->at(origin).begin <= range->at(origin).end;
  }

  /// The strides of an empty array, and of an axis of size 1, do not count.
  bool isDense() const {
    int64_t dense = 1;
    for (size_t axis = rank; strides && axis-- > 0;) {
      if (shape[axis] != 1 && strides[axis] != dense)
        return isEmpty();
      dense = multiplyWrapping(dense, shape[axis]);
    }
    return true;
  }

  /// Is false only if no two indices name the same element. The view must have
  /// a range.
  bool mayOverlapItself() const {
    if (isEmpty() || isDense())
      return false;
    SmallVector<std::pair<int64_t, int64_t>> axes;
    for (size_t axis = 0; axis < rank; ++axis)
      if (shape[axis] > 1)
        axes.emplace_back(std::abs(strides[axis]), shape[axis]);
    std::ranges::sort(axes);
    // Each axis must step past all that the axes with smaller strides cover.
    uint64_t covered = 0;
    for (auto [stride, size] : axes) {
      if (std::cmp_less_equal(stride, covered))
        return true;
      covered += multiplyWrapping(stride, size - 1);
    }
    return false;
  }

  /// Whether each byte of the range belongs to exactly one element, in any
  /// order. The view must have a range.
  bool isContiguous() const {
    return isEmpty() || (!mayOverlapItself() &&
                         getRange().size() == asDense().getRange().size());
  }

  size_t rank;
  const int64_t *shape, *strides;
  int64_t elementBytes;

private:
  int64_t multiplySizesFrom(size_t axis) const {
    int64_t product = 1;
    for (; axis < rank; ++axis)
      product = multiplyWrapping(product, shape[axis]);
    return product;
  }

  RelativeRange measure(bool &overflows) const {
    int64_t begin = 0, end = elementBytes, dense = 1, span = 0;
    // The inner axes come first, so `end` overflows before `dense` can wrap.
    for (size_t axis = rank; axis-- > 0;) {
      if (shape[axis] <= 0) {
        overflows = false;
        return {};
      }
      overflows |= __builtin_mul_overflow(
          shape[axis] - 1, strides ? strides[axis] : dense, &span);
      overflows |= __builtin_mul_overflow(span, elementBytes, &span);
      overflows |= span < 0 ? __builtin_add_overflow(begin, span, &begin)
                            : __builtin_add_overflow(end, span, &end);
      dense = multiplyWrapping(dense, shape[axis]);
    }
    overflows |= __builtin_sub_overflow(end, begin, &span);
    return {begin, end};
  }
};

} // namespace sarek::abi

#endif // SAREK_ABI_STRIDEDVIEW_H
