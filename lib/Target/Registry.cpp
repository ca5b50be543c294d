// The registry of back ends. CMake writes their list into Backends.def.

#include "sarek/Target/Target.h"

namespace sarek {

#define SAREK_BACKEND(Name) extern const TargetBackend k##Name##Backend;
#include "Backends.def"

ArrayRef<const TargetBackend *> getTargetBackends() {
  static constexpr const TargetBackend *kBackends[] = {
#define SAREK_BACKEND(Name) &k##Name##Backend,
#include "Backends.def"
  };
  return kBackends;
}

const TargetBackend *findTargetBackend(StringRef name) {
  for (const TargetBackend *backend : getTargetBackends())
    if (backend->name == name)
      return backend;
  return nullptr;
}

const TargetBackend &chooseTargetBackend(StringRef arch, StringRef format) {
  auto getFit = [&](const TargetBackend *backend) {
    return std::tuple(backend->findFormat(format) != nullptr,
                      arch.starts_with(backend->archPrefix),
                      backend->archPrefix.size());
  };
  return *std::ranges::max(getTargetBackends(), {}, getFit);
}

const OutputFormat *TargetBackend::findFormat(StringRef format) const {
  const auto *found = std::ranges::find(formats, format, &OutputFormat::name);
  return found == formats.end() ? nullptr : found;
}

} // namespace sarek
