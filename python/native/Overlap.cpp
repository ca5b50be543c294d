// Compares arrays by their addresses, whichever library they come from.

#include "Overlap.h"
#include "Vector.h"

#include <algorithm>
#include <functional>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarraytypes.h>

namespace sarek::python {

namespace {
/// An array without its element type. The bytes of an element are its last
/// axis.
struct Bytes {
  /// The strides of `given` count `unit` bytes.
  Bytes(const Storage *storage, uint64_t origin, const Layout &given,
        int64_t unit)
      : storage(storage), origin(origin), layout{given.shape, {}, 1} {
    for (int64_t stride : given.strides)
      layout.strides.emplace_back(abi::multiplyWrapping(stride, unit));
    layout.shape.emplace_back(given.elementBytes);
    layout.strides.emplace_back(1);
    layout.normalize();
  }

  Span getSpan() const {
    return {storage, layout.getView().getRange().at(origin)};
  }

  const Storage *storage;
  uint64_t origin;
  Layout layout;
};
} // namespace

static Bytes locate(const Vector &vector) {
  const Storage &storage = *vector.storage;
  bool isExported = storage.exports != 0;
  return {isExported ? nullptr : &storage,
          (isExported ? storage.exportedAddress : 0) + vector.getByteOffset(),
          vector.layout, vector.layout.elementBytes};
}

static Bytes locateNumPy(nb::handle object) {
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  const npy_intp *shape = PyArray_DIMS(array);
  const npy_intp *strides = PyArray_STRIDES(array);
  int rank = PyArray_NDIM(array);
  Layout layout{{shape, shape + rank},
                {strides, strides + rank},
                nb::cast<int64_t>(object.attr("itemsize"))};
  return {nullptr, reinterpret_cast<uintptr_t>(PyArray_DATA(array)), layout, 1};
}

static Bytes locate(const Operand &array) {
  if (array.vector)
    return locate(*array.vector);
  if (array.original.is_valid())
    return locateNumPy(array.original);
  return {nullptr, reinterpret_cast<uintptr_t>(array.data), array.layout,
          array.layout.elementBytes};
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
  return a.storage == b.storage && a.origin == b.origin &&
         std::ranges::equal(a.layout.shape, b.layout.shape) &&
         std::ranges::equal(a.layout.strides, b.layout.strides) &&
         !a.layout.getView().mayOverlapItself();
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
    // Once normalized, only an axis that repeats elements has a stride of zero.
    return !layout.getView().isEmpty() &&
           std::ranges::count(layout.strides, 0) != 0;
  });
}

} // namespace sarek::python
