// Finds the built-in back ends. CMake writes their list into Backends.def.

#include "backends/BuiltIn.h"

namespace sarek::runtime {

#define SAREK_BACKEND(Name) extern const BuiltInBackend k##Name##Backend;
#include "Backends.def"

std::span<const BuiltInBackend *const> getBuiltInBackends() {
  static constexpr const BuiltInBackend *kBackends[] = {
#define SAREK_BACKEND(Name) &k##Name##Backend,
#include "Backends.def"
  };
  return kBackends;
}

const BuiltInBackend *findTarget(const SarekDeviceInfo &device) {
  for (const BuiltInBackend *backend : getBuiltInBackends())
    if (std::string_view(backend->getTable().name) == device.target)
      return backend;
  return nullptr;
}

FinishAll findFinishAll(const SarekBackend &table) {
  // A plugin's table may be a copy.
  for (const BuiltInBackend *backend : getBuiltInBackends())
    if (table.open == backend->getTable().open &&
        table.allocate == backend->getTable().allocate)
      return backend->finishAll;
  return nullptr;
}

} // namespace sarek::runtime
