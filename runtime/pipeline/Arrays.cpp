// Views of arrays, and whether arrays overlap. Every array lies within its
// buffer or temporary, and so does each view that is made here.

#include "Operations.h"
#include "sarek-abi/Facts.h"

#include <algorithm>

namespace sarek::pipeline {

using abi::multiplyWrapping;
using abi::spellExtents;

static void setStrides(Operand &array, const abi::StridedView &view) {
  array.strides.resize(view.rank);
  for (size_t axis = 0; axis < view.rank; ++axis)
    array.strides[axis] = view.getStride(axis);
}

Operand::Operand(const SarekArgument &argument)
    : type(argument.type), buffer(argument.buffer) {
  auto size = static_cast<int64_t>(sarekTypeSize(type));
  if (!buffer) {
    value.assign(static_cast<const char *>(argument.value), size);
    return;
  }
  offset = static_cast<int64_t>(argument.offset);
  elementSize = size;
  shape.assign(argument.shape, argument.shape + argument.rank);
  setStrides(*this, {shape.size(), argument.shape, argument.strides, size});
}

SarekArgument Operand::view() const {
  if (!isArray())
    return {.type = type, .value = value.data()};
  return {.type = type,
          .buffer = buffer,
          .offset = static_cast<size_t>(offset),
          .rank = static_cast<int32_t>(shape.size()),
          .shape = shape.data(),
          .strides = strides.data()};
}

int64_t makeDense(Operand &array) {
  if (std::ranges::any_of(array.shape, [](int64_t size) { return size < 0; }))
    refuse("a temporary cannot have the shape ", spellExtents(array.shape));
  abi::StridedView dense = array.getView().asDense();
  setStrides(array, dense);
  std::optional<abi::RelativeRange> range = dense.findRange();
  if (!range)
    throw Failure(SAREK_ERROR_LIMIT,
                  "a temporary of shape " + spellExtents(array.shape) +
                      " has more bytes than 64 bits can count");
  return range->size();
}

void checkCast(const Operand &array, const Numbers &wanted) {
  size_t rank = array.shape.size();
  if (wanted.size() != rank && wanted.size() != 2 * rank)
    throw std::out_of_range("a cast has the wrong rank");
  std::span sizes = std::span(wanted).first(rank);
  std::span strides = std::span(wanted).subspan(rank);
  abi::StridedView view = array.getView();
  auto allows = [](int64_t size, int64_t actual) {
    return size == abi::kDynamic || size == actual;
  };
  if (!std::ranges::equal(sizes, array.shape, allows) ||
      !(strides.empty()
            ? view.isDense()
            : view.isEmpty() || abi::hasStrides(view, strides.data())))
    refuse("cannot cast an array of shape ", spellExtents(array.shape),
           " and strides ", spellExtents(array.strides), " to one of shape ",
           spellExtents(sizes),
           strides.empty() ? " that is dense"
                           : " and strides " + spellExtents(strides));
}

static Operand withoutAxes(const Operand &array) {
  Operand view = array;
  view.shape.clear();
  view.strides.clear();
  return view;
}

Operand slice(const Operand &array, const Numbers &numbers,
              const Numbers &dropped) {
  Operand view = withoutAxes(array);
  size_t rank = array.shape.size();
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t first = numbers.at(axis), count = numbers.at(rank + axis),
            step = numbers.at(2 * rank + axis), size = array.shape[axis];
    int64_t last = 0;
    if (count < 0 ||
        (count > 0 &&
         (__builtin_mul_overflow(count - 1, step, &last) ||
          __builtin_add_overflow(last, first, &last) ||
          std::min(first, last) < 0 || std::max(first, last) >= size)))
      refuse("a view of ", count, " elements from ", first, " in steps of ",
             step, " does not fit axis ", axis, ", whose size is ", size);
    if (count > 0 && !array.getView().isEmpty())
      view.offset += first * array.strides[axis] * array.elementSize;
    if (dropped.at(axis) != 0)
      continue;
    view.shape.push_back(count);
    view.strides.push_back(multiplyWrapping(array.strides[axis], step));
  }
  return view;
}

Operand transpose(const Operand &array, const Numbers &permutation) {
  Operand view = withoutAxes(array);
  for (int64_t axis : permutation) {
    view.shape.push_back(array.shape.at(axis));
    view.strides.push_back(array.strides[axis]);
  }
  return view;
}

Operand collapse(const Operand &array, const Numbers &groups) {
  Operand view = withoutAxes(array);
  size_t begin = 0;
  for (int64_t axes : groups) {
    int64_t size = 1, stride = 1;
    for (size_t axis = begin + axes; axis-- > begin;) {
      if (array.shape.at(axis) == 1)
        continue;
      if (size == 1)
        stride = array.strides[axis];
      else if (array.strides[axis] != multiplyWrapping(stride, size) &&
               !array.getView().isEmpty())
        refuse("cannot collapse an array of shape ", spellExtents(array.shape),
               " and strides ", spellExtents(array.strides));
      size = multiplyWrapping(size, array.shape[axis]);
    }
    view.shape.push_back(size);
    view.strides.push_back(stride);
    begin += axes;
  }
  return view;
}

Operand expand(const Operand &array, const Numbers &groups,
               const Numbers &sizes) {
  Operand view = withoutAxes(array);
  view.shape = sizes;
  view.strides.assign(sizes.size(), 1);
  size_t begin = 0;
  for (size_t from = 0; from < groups.size(); ++from) {
    int64_t count = 1;
    bool valid = true;
    for (size_t axis = begin + groups[from]; axis-- > begin;) {
      view.strides.at(axis) = multiplyWrapping(array.strides.at(from), count);
      valid &= sizes[axis] >= 0 &&
               !__builtin_mul_overflow(count, sizes[axis], &count);
    }
    if (!valid || count != array.shape.at(from))
      refuse("cannot expand the shape ", spellExtents(array.shape), " to ",
             spellExtents(sizes));
    begin += groups[from];
  }
  return view;
}

bool overlap(const Operand &a, const Operand &b) {
  auto locate = [](const Operand &array) {
    return array.getView().getRange().at(
        (array.buffer ? sarekBufferAddress(array.buffer) : 0) + array.offset);
  };
  return a.temp == b.temp && locate(a).overlaps(locate(b));
}

} // namespace sarek::pipeline
