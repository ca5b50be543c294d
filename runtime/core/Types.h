// The C API's types are those of the ABI.

#ifndef SAREK_RUNTIME_CORE_TYPES_H
#define SAREK_RUNTIME_CORE_TYPES_H

#include "sarek-abi/Type.h"
#include "sarek-runtime/Runtime.h"

namespace sarek::runtime {

inline const abi::Type *unwrap(const SarekType *type) {
  return reinterpret_cast<const abi::Type *>(type);
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_TYPES_H
