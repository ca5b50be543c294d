// Converts Python's numbers to the bytes that a kernel takes.

#include "Operand.h"

#include <cmath>

namespace sarek::python {

using abi::TypeKind;

template <typename T>
static std::string toBytes(T value, size_t size = sizeof(T)) {
  return {reinterpret_cast<const char *>(&value), size};
}

[[noreturn]] static void refuseRange(nb::handle value, const SarekType *type) {
  PyErr_Clear();
  refuse(spell(value) + " does not fit in " + sarekTypeText(type));
}

static std::string packInteger(nb::handle value, const SarekType *type,
                               bool negative, bool upperHalf) {
  nb::object integer = nb::steal(PyNumber_Index(value.ptr()));
  if (!integer.is_valid()) {
    PyErr_Clear();
    refuse("expected a value of type " + std::string(sarekTypeText(type)) +
           ", found " + spell(value));
  }
  size_t size = sarekTypeSize(type);
  uint64_t half = uint64_t{1} << (8 * size - 1);
  int overflow = 0;
  uint64_t bits = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  bool fits = false;
  if (overflow > 0) {
    bits = PyLong_AsUnsignedLongLong(integer.ptr());
    fits = !PyErr_Occurred() && size == 8 && upperHalf;
  } else if (overflow == 0 && static_cast<int64_t>(bits) < 0) {
    fits = negative && -bits <= half;
  } else if (overflow == 0) {
    fits = (upperHalf ? bits / 2 : bits) < half;
  }
  if (!fits)
    refuseRange(value, type);
  return toBytes(bits, size);
}

static std::string packFloat(nb::handle value, const SarekType *type) {
  double wide = PyFloat_AsDouble(value.ptr());
  if (wide == -1 && PyErr_Occurred())
    refuseRange(value, type);
  if (sarekTypeSize(type) == sizeof(double))
    return toBytes(wide);
  auto narrow = static_cast<float>(wide);
  if (std::isinf(narrow) && !std::isinf(wide))
    refuseRange(value, type);
  return toBytes(narrow);
}

std::string packValue(const Operand &operand, const SarekType *type,
                      bool signless) {
  const abi::NumberType *given = findNumber(operand.type);
  const abi::NumberType *wanted = findNumber(type);
  nb::handle value = operand.given;
  if (given && given->kind == TypeKind::Bool) {
    value = nb::cast<bool>(nb::bool_(value)) ? Py_True : Py_False;
    if (wanted == given)
      return toBytes<uint8_t>(value.is(Py_True));
  }
  if (wanted && operand.kind != Kind::Other &&
      !(given && given->kind == TypeKind::Complex)) {
    if (wanted->kind == TypeKind::Signed)
      return packInteger(value, type, true, signless);
    if (wanted->kind == TypeKind::Unsigned)
      return packInteger(value, type, false, true);
    if (wanted->kind == TypeKind::Float && wanted->size >= 4)
      return packFloat(value, type);
  }
  static nb::handle pack = importFrom("arguments", "pack").release();
  auto bytes = nb::cast<nb::bytes>(pack(value, sarekTypeText(type)));
  if (bytes.size() != sarekTypeSize(type))
    refuse(spell(value) + " is not a value of type " + sarekTypeText(type));
  return {bytes.c_str(), bytes.size()};
}

} // namespace sarek::python
