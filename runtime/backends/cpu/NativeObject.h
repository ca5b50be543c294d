// Loads the compiler's ELF objects into this process, without a linker.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_NATIVEOBJECT_H
#define SAREK_RUNTIME_BACKENDS_CPU_NATIVEOBJECT_H

#include <memory>
#include <string_view>

namespace sarek::runtime {

inline bool isNativeObject(std::string_view code) {
  return code.starts_with("\177ELF") && code.size() > sizeof(void *);
}

/// The address of a function in a relocatable, position-independent object that
/// has code and constants only. It stays mapped while a copy of the pointer
/// lives. Throws if the object is malformed, or is for another processor.
std::shared_ptr<void> loadNativeObject(std::string_view object,
                                       std::string_view function);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_CPU_NATIVEOBJECT_H
