// Compares arrays by their addresses, whichever library they come from.

#include "Overlap.h"
#include "Vector.h"

#include <algorithm>
#include <functional>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarraytypes.h>

namespace sarek::python {

namespace {
/// An array without its element type.
struct Bytes {
  Span getSpan() const {
    // In a layout that counts bytes, the reach takes an element for one byte.
    Reach reach = layout.getReach();
    if (reach.size() == 0)
      return {};
    return {storage, first + reach.begin, first + reach.end - 1 + size};
  }

  const Storage *storage;
  /// Of the element whose indices are all zero.
  uint64_t first;
  /// Of one element.
  int64_t size;
  /// Its strides count bytes.
  Layout layout;
};
} // namespace

static Bytes scale(const Storage *storage, uint64_t first, int64_t size,
                   const Layout &layout) {
  Bytes bytes{storage, first, size, layout};
  for (int64_t &stride : bytes.layout.strides)
    stride *= size;
  return bytes;
}

static Bytes locate(const Vector &vector) {
  const Storage &storage = *vector.storage;
  int64_t size = sarekTypeSize(sarekVectorType(storage.handle.get()));
  uint64_t offset = vector.offset * size;
  if (storage.exports == 0)
    return scale(&storage, offset, size, vector.layout);
  return scale(nullptr, storage.exportedAddress + offset, size, vector.layout);
}

static Bytes locateNumPy(nb::handle object) {
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  const npy_intp *shape = PyArray_DIMS(array);
  const npy_intp *strides = PyArray_STRIDES(array);
  int rank = PyArray_NDIM(array);
  return {nullptr,
          reinterpret_cast<uintptr_t>(PyArray_DATA(array)),
          nb::cast<int64_t>(object.attr("itemsize")),
          {{shape, shape + rank}, {strides, strides + rank}}};
}

static Bytes locate(const Operand &array) {
  if (array.vector)
    return locate(*array.vector);
  if (array.original.is_valid())
    return locateNumPy(array.original);
  return scale(nullptr, reinterpret_cast<uintptr_t>(array.data),
               sarekTypeSize(array.type), array.layout);
}

Span getSpan(const Vector &vector) { return locate(vector).getSpan(); }

Span getSpan(const Operand &array) { return locate(array).getSpan(); }

/// A NumPy array may have any dtype, and is not converted.
static Bytes locateObject(nb::handle object) {
  static nb::handle ndarray =
      nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
  if (PyObject_TypeCheck(object.ptr(),
                         reinterpret_cast<PyTypeObject *>(ndarray.ptr())))
    return locateNumPy(object);
  Operand operand(object, false);
  if (operand.kind != Kind::Array)
    refuse("expected an array, found " + spell(object));
  return locate(operand);
}

static bool coincide(const Bytes &a, const Bytes &b) {
  if (a.storage != b.storage || a.first != b.first || a.size != b.size ||
      !std::ranges::equal(a.layout.shape, b.layout.shape))
    return false;
  for (size_t axis = 0; axis < a.layout.shape.size(); ++axis)
    if (a.layout.shape[axis] > 1 &&
        a.layout.strides[axis] != b.layout.strides[axis])
      return false;
  return !a.layout.mayRepeat();
}

void bindOverlaps(nb::module_ &module) {
  module.def("overlap", [](nb::handle first, nb::handle second) {
    Bytes a = locateObject(first), b = locateObject(second);
    if (!a.getSpan().overlaps(b.getSpan()))
      return "";
    return coincide(a, b) ? "same" : "partial";
  });
  module.def("any_overlap", [](const nb::list &some, const nb::list &others) {
    SmallVector<Span> spans;
    for (nb::handle other : others)
      spans.emplace_back(locateObject(other).getSpan());
    for (nb::handle one : some)
      if (std::ranges::any_of(
              spans,
              std::bind_front(&Span::overlaps, locateObject(one).getSpan())))
        return true;
    return false;
  });
  module.def("repeats_elements", [](nb::handle array) {
    Layout layout = locateObject(array).layout;
    for (size_t axis = 0; axis < layout.shape.size(); ++axis)
      if (layout.shape[axis] > 1 && layout.strides[axis] == 0)
        return layout.getCount() != 0;
    return false;
  });
}

} // namespace sarek::python
