// What the readers of bundles, signatures and types have in common.

#ifndef SAREK_RUNTIME_ABI_READING_H
#define SAREK_RUNTIME_ABI_READING_H

#include "sarek-abi/Signature.h"
#include "sarek-abi/Text.h"

#include <stdexcept>

namespace sarek::abi {

/// Each reader catches this, and returns the message as its problem.
template <typename... Parts>
[[noreturn]] void reject(const Parts &...parts) {
  throw std::invalid_argument(concat(parts...));
}

inline void checkVersion(int64_t version) {
  if (version < 1 || version > kNewestVersion)
    reject("it has version ", version,
           ", and this runtime reads versions 1 to ", kNewestVersion);
}

/// In a type, a name with any other character is written in quotes.
inline bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c >= '0' && c <= '9') || c == '_';
}

} // namespace sarek::abi

#endif // SAREK_RUNTIME_ABI_READING_H
