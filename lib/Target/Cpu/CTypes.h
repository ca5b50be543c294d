// Spells the types of arguments in C.

#ifndef SAREK_LIB_TARGET_CPU_CTYPES_H
#define SAREK_LIB_TARGET_CPU_CTYPES_H

#include "sarek-abi/Type.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringSet.h"

namespace sarek {

class CTypes {
public:
  /// The name of every struct starts with `prefix`, an identifier.
  explicit CTypes(std::string prefix) : prefix(std::move(prefix)) {}

  /// An aggregate is defined the first time. One of no bytes is `char`.
  std::string spell(const abi::Type &type);

  const std::string &getDefinitions() const { return definitions; }

private:
  std::string spellMembers(const abi::Type &type);

  std::string prefix;
  std::string definitions;
  llvm::DenseMap<const abi::Type *, std::string> names;
  llvm::StringSet<> taken;
};

/// A string literal of C and C++ that has exactly these bytes.
std::string quoteC(llvm::StringRef text);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_CTYPES_H
