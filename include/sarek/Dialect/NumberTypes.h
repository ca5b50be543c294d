// Finds MLIR's types in the table of number types.

#ifndef SAREK_DIALECT_NUMBERTYPES_H
#define SAREK_DIALECT_NUMBERTYPES_H

#include "sarek/Dialect/Ops.h"

namespace sarek {
namespace abi {
struct NumberType;
} // namespace abi

/// Returns null if kernels have no such number. `index` has the row of i64. An
/// integer is unsigned if its type or `makeUnsigned` says so.
const abi::NumberType *findNumberType(Type type, bool makeUnsigned = false);

/// Whether this is a float of fewer than 32 bits. Arithmetic on such a float is
/// done in f32.
inline bool isNarrowFloat(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
}

/// Whether core form only moves this float, and converts it by integer
/// arithmetic on its bits. Of the narrow floats, targets convert only f16.
inline bool isBitsOnlyFloat(Type type) {
  return isNarrowFloat(type) && !type.isF16();
}

} // namespace sarek

#endif // SAREK_DIALECT_NUMBERTYPES_H
