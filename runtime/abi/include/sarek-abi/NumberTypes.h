// The table of number types, which the compiler, the runtime, the tools and
// Python all read. Code asks a row for its properties, and not for its name.

#ifndef SAREK_ABI_NUMBERTYPES_H
#define SAREK_ABI_NUMBERTYPES_H

#include "sarek-abi/Layout.h"

#include <array>
#include <string_view>

namespace sarek::abi {

/// A float as IEEE 754 lays it out: a sign, an exponent and a fraction, with
/// denormals, infinities and NaNs.
struct FloatFormat {
  int exponentBits = 0;
  int fractionBits = 0;

  int getBias() const { return (1 << (exponentBits - 1)) - 1; }

  /// Returns the bits of the nearest number. A tie goes to the even one.
  uint64_t encode(double value) const;
  /// Returns the number that has these bits, which a double holds exactly.
  double decode(uint64_t bits) const;
};

struct NumberType {
  /// The spelling in signatures and in Python. For a float it is also MLIR's.
  const char *name;
  TypeKind kind;
  int64_t size;
  /// The type in generated C headers. It is null for a complex number.
  const char *cName;
  const char *numpyName;
  /// DLPack's `DLDataTypeCode`.
  uint8_t dlpackCode;
  /// The names that CUDA C and OpenCL C have for the type.
  std::array<std::string_view, 4> externalNames;
  FloatFormat format;
  /// The relative error that `sarek-run --device=all` allows. It leaves room
  /// for a few math functions at their limits, and for the order of atomics.
  double tolerance = 0;
  /// If false, NumPy has the type only with the package ml_dtypes, and a .npy
  /// file holds its bits.
  bool isInNumPy = true;

  TypeLayout getLayout() const {
    return {size, kind == TypeKind::Complex ? size / 2 : size};
  }

  /// NumPy's letter for the kind: one of "biufc".
  char getKindLetter() const { return "biufc"[static_cast<size_t>(kind)]; }
};

std::span<const NumberType> getNumberTypes();

/// Returns the first row of this kind and size, or null if there is none.
const NumberType *findNumberType(TypeKind kind, int64_t size);

} // namespace sarek::abi

#endif // SAREK_ABI_NUMBERTYPES_H
