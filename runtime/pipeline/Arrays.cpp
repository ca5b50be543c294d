// Views of arrays, and whether arrays overlap. Every array lies within its
// buffer or temporary, and so does each view that is made here.

#include "Operations.h"

#include <algorithm>

namespace sarek::pipeline {

static std::string spell(const Numbers &numbers) {
  auto one = [](int64_t number) {
    return number == abi::kDynamic ? "?" : std::to_string(number);
  };
  return abi::concat('[', abi::join(numbers, one), ']');
}

static bool isEmpty(const Operand &array) {
  return std::ranges::find(array.shape, 0) != array.shape.end();
}

/// Only the strides of an empty array, or of an axis of size 1, can wrap.
static int64_t multiply(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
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
  strides.resize(shape.size());
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = argument.strides ? argument.strides[axis] : dense;
    dense = multiply(dense, shape[axis]);
  }
}

bool Operand::isDense() const {
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != dense)
      return isEmpty(*this);
    dense = multiply(dense, shape[axis]);
  }
  return true;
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
    refuse("a temporary cannot have the shape ", spell(array.shape));
  array.strides.resize(array.shape.size());
  int64_t count = 1, bytes = 0;
  bool overflows = false;
  for (size_t axis = array.shape.size(); axis-- > 0;) {
    array.strides[axis] = count;
    overflows |= __builtin_mul_overflow(count, array.shape[axis], &count);
  }
  if (isEmpty(array))
    return 0;
  if (overflows || __builtin_mul_overflow(count, array.elementSize, &bytes))
    throw Failure(SAREK_ERROR_LIMIT,
                  "a temporary of shape " + spell(array.shape) +
                      " has more bytes than 64 bits can count");
  return bytes;
}

void checkCast(const Operand &array, const Numbers &wanted) {
  size_t rank = array.shape.size();
  bool fits = wanted.size() > rank || array.isDense();
  for (size_t axis = 0; axis < rank; ++axis) {
    fits &=
        wanted.at(axis) == abi::kDynamic || wanted[axis] == array.shape[axis];
    if (wanted.size() > rank && array.shape[axis] != 1 && !isEmpty(array))
      fits &= wanted.at(rank + axis) == abi::kDynamic ||
              wanted[rank + axis] == array.strides[axis];
  }
  if (fits)
    return;
  auto strides = wanted.begin() + static_cast<ptrdiff_t>(rank);
  refuse("cannot cast an array of shape ", spell(array.shape), " and strides ",
         spell(array.strides), " to one of shape ",
         spell({wanted.begin(), strides}),
         strides == wanted.end()
             ? " that is dense"
             : " and strides " + spell({strides, wanted.end()}));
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
    if (count > 0 && !isEmpty(array))
      view.offset += first * array.strides[axis] * array.elementSize;
    if (dropped.at(axis) != 0)
      continue;
    view.shape.push_back(count);
    view.strides.push_back(multiply(array.strides[axis], step));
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
      else if (array.strides[axis] != multiply(stride, size) && !isEmpty(array))
        refuse("cannot collapse an array of shape ", spell(array.shape),
               " and strides ", spell(array.strides));
      size = multiply(size, array.shape[axis]);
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
      view.strides.at(axis) = multiply(array.strides.at(from), count);
      valid &= sizes[axis] >= 0 &&
               !__builtin_mul_overflow(count, sizes[axis], &count);
    }
    if (!valid || count != array.shape.at(from))
      refuse("cannot expand the shape ", spell(array.shape), " to ",
             spell(sizes));
    begin += groups[from];
  }
  return view;
}

bool overlapsItself(const Operand &array) {
  if (array.isDense())
    return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < array.shape.size(); ++axis)
    if (array.shape[axis] > 1)
      axes.emplace_back(std::abs(array.strides[axis]), array.shape[axis]);
  std::ranges::sort(axes);
  int64_t span = 0;
  for (auto [stride, size] : axes) {
    if (stride <= span)
      return !isEmpty(array);
    span += stride * (size - 1);
  }
  return false;
}

/// From the array's lowest byte to just past its highest.
static std::pair<uint64_t, uint64_t> getReach(const Operand &array) {
  uint64_t begin =
      (array.buffer ? sarekBufferAddress(array.buffer) : 0) + array.offset;
  uint64_t end = begin + array.elementSize;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    int64_t span =
        (array.shape[axis] - 1) * array.strides[axis] * array.elementSize;
    (span < 0 ? begin : end) += span;
  }
  return {begin, end};
}

bool overlap(const Operand &a, const Operand &b) {
  if (a.temp != b.temp || isEmpty(a) || isEmpty(b))
    return false;
  auto [beginOfA, endOfA] = getReach(a);
  auto [beginOfB, endOfB] = getReach(b);
  return beginOfA < endOfB && beginOfB < endOfA;
}

} // namespace sarek::pipeline
