// Wraps the arrays that a device can reach, and copies the others. Arrays that
// overlap on the host share one buffer, so that they overlap on the device too.

#include "sarek-client/Staging.h"

#include <cstring>

namespace sarek::client {

using abi::StridedView;
using cxx::check;

/// This is enough for any type of element, and for a wide load.
static constexpr size_t kGroupAlignment = 16;

/// `Bytes` is the element's size where that is a common one, and else zero.
template <int64_t Bytes>
static void copyAxis(std::byte *to, const StridedView &toView,
                     const std::byte *from, const StridedView &fromView,
                     size_t axis = 0) {
  int64_t size = toView.shape[axis];
  int64_t bytes = Bytes ? Bytes : toView.elementBytes;
  int64_t toStep = abi::multiplyWrapping(toView.getStride(axis), bytes);
  int64_t fromStep = abi::multiplyWrapping(fromView.getStride(axis), bytes);
  if (axis + 1 < toView.rank) {
    for (int64_t i = 0; i < size; ++i)
      copyAxis<Bytes>(to + i * toStep, toView, from + i * fromStep, fromView,
                      axis + 1);
  } else if (toStep == bytes && fromStep == bytes) {
    std::memcpy(to, from, size * bytes);
  } else {
    for (int64_t i = 0; i < size; ++i)
      std::memcpy(to + i * toStep, from + i * fromStep, bytes);
  }
}

void copyElements(std::byte *to, const StridedView &toView,
                  const std::byte *from, const StridedView &fromView) {
  if (toView.isDense() && fromView.isDense())
    std::copy_n(from, toView.getRange().size(), to);
  else if (toView.elementBytes == 1)
    copyAxis<1>(to, toView, from, fromView);
  else if (toView.elementBytes == 2)
    copyAxis<2>(to, toView, from, fromView);
  else if (toView.elementBytes == 4)
    copyAxis<4>(to, toView, from, fromView);
  else if (toView.elementBytes == 8)
    copyAxis<8>(to, toView, from, fromView);
  else
    copyAxis<0>(to, toView, from, fromView);
}

static StridedView getView(const SarekArgument &array) {
  return StridedView(array.rank, array.shape, array.strides,
                     sarekTypeSize(array.type));
}

static std::byte *toPointer(uint64_t address) {
  return reinterpret_cast<std::byte *>(address);
}

static std::unique_ptr<std::byte[]> makeScratch(size_t size) {
  return std::make_unique_for_overwrite<std::byte[]>(size);
}

/// `memory` becomes the vector's copy on the host, unless it is null.
SarekBuffer *Staging::createVector(std::byte *memory, size_t size) {
  const SarekType *byte = cxx::typeOf<uint8_t>();
  SarekVector *vector = nullptr;
  check(memory ? sarekVectorWrap(byte, memory, size, nullptr, nullptr, &vector)
               : sarekVectorCreate(byte, size, &vector));
  return sarekVectorArgument(vectors.emplace_back(vector).get()).buffer;
}

SarekBuffer *Staging::allocate(size_t size) {
  if (mode == Mode::Vectors)
    return createVector(nullptr, size);
  auto *buffer = cxx::produce<SarekBuffer *>(sarekBufferCreate, device, size);
  return buffers.emplace_back(buffer).get();
}

void Staging::addDeviceArray(SarekArgument &argument, std::byte *origin) {
  abi::RelativeRange range = getView(argument).getRange();
  if (range.size() == 0) {
    argument.buffer = allocate(0);
    return;
  }
  argument.offset = -range.begin;
  check(sarekBufferWrap(device,
                        reinterpret_cast<uintptr_t>(origin) + range.begin,
                        range.size(), nullptr, nullptr, &argument.buffer));
  buffers.emplace_back(argument.buffer);
}

void Staging::addHostArray(SarekArgument &argument, std::byte *origin,
                           bool read, bool written) {
  if (mode == Mode::Buffers && sarekDeviceInfo(device)->shares_host_memory)
    return addDeviceArray(argument, origin);
  StridedView view = getView(argument);
  abi::ByteRange range =
      view.getRange().at(reinterpret_cast<uintptr_t>(origin));
  if (range.empty())
    argument.buffer = allocate(0);
  else
    arrays.push_back({&argument, origin, view, range, read, written});
}

void Staging::stagePacked(Array &array) {
  StridedView dense = array.view.asDense();
  for (size_t axis = 0; axis < dense.rank; ++axis)
    array.packedStrides.push_back(dense.getStride(axis));
  array.argument->strides = array.packedStrides.data();
  size_t size = dense.getRange().size();
  array.argument->buffer = allocate(size);
  array.argument->offset = 0;
  auto scratch = makeScratch(size);
  copyElements(scratch.get(), dense, array.origin, array.view);
  check(sarekBufferWrite(array.argument->buffer, 0, scratch.get(), size));
}

void Staging::stageGroup(std::span<Array> group, abi::ByteRange range) {
  // The arrays of a group keep their alignment. An array that is alone starts
  // its buffer, where wide loads can be used.
  size_t lead = group.size() > 1 ? range.begin % kGroupAlignment : 0;
  // A vector that has been on a device comes back whole, with any gaps.
  const SarekDeviceInfo &info = *sarekDeviceInfo(device);
  bool wraps =
      mode == Mode::Vectors &&
      ((info.is_cpu && info.shares_host_memory) ||
       std::ranges::all_of(group, &StridedView::isContiguous, &Array::view));
  SarekBuffer *buffer =
      wraps ? createVector(toPointer(range.begin - lead), lead + range.size())
            : allocate(lead + range.size());
  bool copies = false;
  for (Array &array : group) {
    array.argument->buffer = buffer;
    array.argument->offset = lead + (array.origin - toPointer(range.begin));
    // A kernel need not write every element, so outputs are copied in too.
    copies |= !wraps && (array.read || array.written);
    array.written &= !wraps;
  }
  if (copies)
    check(sarekBufferWrite(buffer, lead, toPointer(range.begin), range.size()));
}

void Staging::stageGroups() {
  std::ranges::sort(arrays, {},
                    [](const Array &one) { return one.range.begin; });
  for (auto first = arrays.begin(); first != arrays.end();) {
    abi::ByteRange range = first->range;
    auto last = first + 1;
    for (; last != arrays.end() && last->range.overlaps(range); ++last)
      range = range.join(last->range);
    // A column of a matrix is not worth a copy of the whole matrix.
    if (mode == Mode::Buffers && last == first + 1 &&
        !first->view.mayOverlapItself() &&
        range.size() > 2 * uint64_t(first->view.asDense().getRange().size()))
      stagePacked(*first);
    else
      stageGroup({first, last}, range);
    first = last;
  }
}

void Staging::copyBack() {
  for (const auto &vector : vectors)
    check(sarekVectorGather(vector.get()));
  for (const Array &array : arrays) {
    if (!array.written)
      continue;
    StridedView staged = getView(*array.argument);
    abi::RelativeRange range = staged.getRange();
    auto readInto = [&](std::byte *bytes) {
      check(sarekBufferRead(array.argument->buffer,
                            array.argument->offset + range.begin, bytes,
                            range.size()));
    };
    std::byte *lowest = toPointer(array.range.begin);
    if (mode == Mode::Buffers && array.view.isContiguous()) {
      readInto(lowest);
      continue;
    }
    auto scratch = makeScratch(range.size());
    readInto(scratch.get());
    // With launches that are not known, the array may even be read-only.
    if (mode == Mode::Buffers ||
        std::memcmp(scratch.get(), lowest, range.size()) != 0)
      copyElements(array.origin, array.view, scratch.get() - range.begin,
                   staged);
  }
}

} // namespace sarek::client
