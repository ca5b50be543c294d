// Tells what a Python object is as an argument. The common cases stay in C++;
// arguments.py handles the others.

#include "Operand.h"
#include "DlPack.h"
#include "Vector.h"

#include <unordered_map>

// Only the accessors of arrays are used, which need no table of functions.
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarraytypes.h>

namespace sarek::python {

namespace {
/// How to read the objects of one Python class.
struct Reader {
  enum { NumPy, Vector, Scalar, Foreign, Proxy, Other } how = Other;
  const SarekType *scalar = nullptr;
  Producer producer;
};

/// How kernels see the elements of a NumPy dtype.
struct Element {
  nb::object dtype;
  const SarekType *type;
  int64_t alignment;
  /// Whether the bytes must be rearranged first.
  bool irregular;
};
} // namespace

static const Reader &getReader(nb::handle object) {
  // Operands point into the map, so it keeps its classes and entries for good.
  static auto &readers = *new std::unordered_map<PyObject *, Reader>;
  static const Reader other;
  // Most arguments are of the class that the last one was.
  static const std::pair<PyObject *const, Reader> *last;
  nb::handle type = object.type();
  if (last && last->first == type.ptr())
    return last->second;
  if (auto found = readers.find(type.ptr()); found != readers.end())
    return (last = &*found)->second;

  nb::object answer = importFrom("arguments", "reader_for")(type);
  std::string how = nb::str(answer[0]).c_str();
  Reader reader;
  if (how == "numpy") {
    reader.how = Reader::NumPy;
  } else if (how == "vector") {
    reader.how = Reader::Vector;
  } else if (how == "proxy") {
    reader.how = Reader::Proxy;
  } else if (how == "scalar") {
    reader.how = Reader::Scalar;
    reader.scalar = parseType(nb::str(answer[1]).c_str());
  } else if (how == "foreign") {
    reader.how = Reader::Foreign;
    nb::object producer = answer[1];
    reader.producer = {producer.attr("export"), producer.attr("current_stream"),
                       nb::cast<bool>(producer.attr("immutable")),
                       producer.attr("admit"), producer.attr("note_write")};
  } else if (PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE)) {
    // A program may define any number of records.
    return other;
  }
  return readers.emplace(type.inc_ref().ptr(), std::move(reader)).first->second;
}

static Element getElement(nb::handle dtype) {
  static auto &elements = *new std::unordered_map<PyObject *, Element>;
  if (auto found = elements.find(dtype.ptr()); found != elements.end())
    return found->second;
  nb::object answer = importFrom("arguments", "describe_element")(dtype);
  Element element{nb::borrow(dtype), parseType(nb::str(answer[0]).c_str()),
                  nb::cast<int64_t>(answer[1]), nb::cast<bool>(answer[2])};
  // Each structured array may have a dtype object of its own.
  if (elements.size() >= 256)
    elements.clear();
  elements.emplace(dtype.ptr(), element);
  return element;
}

/// False if no kernel can use the array's bytes as they lie.
static bool viewNumPy(Operand &operand, nb::handle object) {
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  Element element =
      getElement(reinterpret_cast<PyObject *>(PyArray_DESCR(array)));
  int rank = PyArray_NDIM(array);
  int64_t bytes = sarekTypeSize(element.type);
  operand.kind = Kind::Array;
  operand.type = element.type;
  operand.array = nb::borrow(object);
  operand.data = static_cast<std::byte *>(PyArray_DATA(array));
  Layout &layout = operand.layout;
  layout.shape.clear();
  layout.strides.clear();
  layout.elementBytes = bytes;
  bool usable =
      !element.irregular &&
      reinterpret_cast<uintptr_t>(operand.data) % element.alignment == 0;
  for (int axis = 0; axis < rank; ++axis) {
    int64_t stride = PyArray_STRIDES(array)[axis];
    layout.shape.emplace_back(PyArray_DIMS(array)[axis]);
    layout.strides.emplace_back(stride / bytes);
    usable &= layout.shape[axis] <= 1 || stride % bytes == 0;
  }
  layout.normalize(reinterpret_cast<uintptr_t>(operand.data));
  return usable;
}

static void readNumPy(Operand &operand, nb::handle object) {
  if (!(PyArray_FLAGS(reinterpret_cast<PyArrayObject *>(object.ptr())) &
        NPY_ARRAY_WRITEABLE))
    operand.whyUnwritable = Operand::kReadOnly;
  if (viewNumPy(operand, object))
    return;
  operand.original = nb::borrow(object);
  if (!viewNumPy(operand, importFrom("arguments", "regular_copy")(object)))
    refuse("the array's elements cannot be laid out for a kernel");
}

static void readInteger(Operand &operand) {
  static const SarekType *i32 = parseType("i32"), *i64 = parseType("i64"),
                         *u64 = parseType("u64");
  int overflow = 0;
  long long value =
      PyLong_AsLongLongAndOverflow(operand.given.ptr(), &overflow);
  operand.kind = Kind::Integer;
  if (overflow != 0)
    operand.type = overflow > 0 ? u64 : i64;
  else
    operand.type = value == static_cast<int32_t>(value) ? i32 : i64;
}

static void readOther(Operand &operand) {
  static nb::handle classify = importFrom("arguments", "classify").release();
  nb::object answer = classify(operand.given);
  std::string_view how = nb::cast<const char *>(answer[0]);
  if (how == "key")
    operand.key = answer[1];
  else
    readNumPy(operand, nb::object(answer[1]));
}

nb::object getProxied(nb::handle proxy) {
  static nb::handle name = PyUnicode_InternFromString("_array");
  nb::object array =
      nb::steal(PyObject_GenericGetAttr(proxy.ptr(), name.ptr()));
  if (!array.is_valid())
    throw nb::python_error();
  return array;
}

Operand::Operand(nb::handle given, bool isConstant) : given(given) {
  PyObject *object = given.ptr();
  if (isConstant) {
    static nb::handle getKey =
        importFrom("arguments", "constant_key").release();
    key = PyLong_CheckExact(object) ? nb::borrow(given) : getKey(given);
    return;
  }
  if (PyLong_CheckExact(object)) {
    readInteger(*this);
    return;
  }
  if (PyFloat_CheckExact(object)) {
    kind = Kind::Float;
    return;
  }
  const Reader &reader = getReader(given);
  switch (reader.how) {
  case Reader::NumPy:
    readNumPy(*this, given);
    break;
  case Reader::Vector:
    if (!nb::inst_ready(given))
      refuse("the vector was not made by sk.empty or its kin");
    vector = nb::inst_ptr<Vector>(given);
    kind = Kind::Array;
    memory = MemoryKind::Vector;
    type = vector->getType();
    layout = vector->layout;
    device = vector->storage->device;
    break;
  case Reader::Scalar:
    kind = Kind::Number;
    type = reader.scalar;
    break;
  case Reader::Foreign:
    importTensor(*this, reader.producer);
    break;
  case Reader::Proxy:
    // It keeps its array alive.
    *this = Operand(getProxied(given), false);
    this->given = given;
    isProxy = true;
    break;
  case Reader::Other:
    readOther(*this);
    break;
  }
}

uint8_t Operand::getWidth() const {
  for (int64_t size : layout.shape)
    if (size > INT32_MAX)
      return 2;
  return layout.getView().getCount() > INT32_MAX;
}

} // namespace sarek::python
