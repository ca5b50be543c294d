// The C API's types are those of the ABI.

#ifndef SAREK_RUNTIME_CORE_TYPES_H
#define SAREK_RUNTIME_CORE_TYPES_H

#include "sarek-abi/StridedView.h"
#include "sarek-abi/Type.h"
#include "sarek-runtime/Runtime.h"

namespace sarek::runtime {

inline const abi::Type *unwrap(const SarekType *type) {
  return reinterpret_cast<const abi::Type *>(type);
}

/// The argument's type, rank and shape must have been checked.
inline abi::StridedView getView(const SarekArgument &array) {
  return abi::StridedView(array.rank, array.shape, array.strides,
                          unwrap(array.type)->size);
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_TYPES_H
