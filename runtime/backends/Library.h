// Opens a vendor's library at run time, and takes functions from it.

#ifndef SAREK_RUNTIME_BACKENDS_LIBRARY_H
#define SAREK_RUNTIME_BACKENDS_LIBRARY_H

#include "core/Error.h"

#include <dlfcn.h>

namespace sarek::runtime {

/// Messages call the library `name`. It is never closed.
inline void *openLibrary(const char *file, const char *name) {
  void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(SAREK_ERROR_UNAVAILABLE, "cannot load ", name, ": ", dlerror());
  return library;
}

/// Stores the address that a library has for `symbol`. If it has none, the
/// error starts with `problem`.
template <typename Function>
void bind(Function *&function, auto *address, const char *symbol,
          const char *problem) {
  if (!address)
    fail(SAREK_ERROR_UNAVAILABLE, problem, ": it lacks ", symbol);
  function = reinterpret_cast<Function *>(address);
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_LIBRARY_H
