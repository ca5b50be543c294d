// Converts Python's numbers to the bytes that a kernel takes.

#include "Operand.h"

#include <cmath>

namespace sarek::python {

const Scalars &getScalars() {
  static const Scalars scalars{
      parseType("bool"), parseType("i8"),  parseType("i16"),  parseType("i32"),
      parseType("i64"),  parseType("u8"),  parseType("u16"),  parseType("u32"),
      parseType("u64"),  parseType("f16"), parseType("bf16"), parseType("f32"),
      parseType("f64"),  parseType("c64"), parseType("c128")};
  return scalars;
}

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
  if (type == getScalars().f64)
    return toBytes(wide);
  auto narrow = static_cast<float>(wide);
  if (std::isinf(narrow) && !std::isinf(wide))
    refuseRange(value, type);
  return toBytes(narrow);
}

std::string packValue(const Operand &operand, const SarekType *type,
                      bool signless) {
  const Scalars &is = getScalars();
  nb::handle value = operand.given;
  if (operand.type == is.boolean) {
    value = nb::cast<bool>(nb::bool_(value)) ? Py_True : Py_False;
    if (type == is.boolean)
      return toBytes<uint8_t>(value.is(Py_True));
  }
  if (operand.kind != Kind::Other && operand.type != is.c64 &&
      operand.type != is.c128) {
    if (type == is.i32 || type == is.i64 || type == is.i16 || type == is.i8)
      return packInteger(value, type, true, signless);
    if (type == is.u32 || type == is.u64 || type == is.u16 || type == is.u8)
      return packInteger(value, type, false, true);
    if (type == is.f32 || type == is.f64)
      return packFloat(value, type);
  }
  static nb::handle pack = importFrom("arguments", "pack").release();
  auto bytes = nb::cast<nb::bytes>(pack(value, sarekTypeText(type)));
  if (bytes.size() != sarekTypeSize(type))
    refuse(spell(value) + " is not a value of type " + sarekTypeText(type));
  return {bytes.c_str(), bytes.size()};
}

} // namespace sarek::python
