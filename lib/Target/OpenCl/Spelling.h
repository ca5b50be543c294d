// How types and constants are written in OpenCL C.

#ifndef SAREK_LIB_TARGET_OPENCL_SPELLING_H
#define SAREK_LIB_TARGET_OPENCL_SPELLING_H

#include "sarek/Dialect/Ops.h"

namespace sarek::opencl {

/// Replaces `$0`, `$1`, ... by `values`. Fails if a number is out of range.
std::optional<std::string> substitute(StringRef pattern,
                                      ArrayRef<std::string> values);

/// Substitutes into a pattern that is known to be right.
template <typename... Parts>
std::string spell(StringRef pattern, const Parts &...parts) {
  return *substitute(pattern, {Twine(parts).str()...});
}

/// Gives "char", "uchar", ... or "ulong", for a width of 8 to 64 bits.
std::string spellInteger(unsigned width, bool isSigned);

/// Integers are unsigned, since signed overflow is undefined. A narrow float is
/// only ever moved, and is the `ushort` of its bits.
std::string spellType(Type scalar);

/// An expression of exactly that type, which needs no parentheses.
std::string spellConstant(TypedAttr value);
std::string spellSignedConstant(const APInt &value);

} // namespace sarek::opencl

#endif // SAREK_LIB_TARGET_OPENCL_SPELLING_H
