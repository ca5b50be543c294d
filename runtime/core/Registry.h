// How the core learns of the back ends that are built into the library.

#ifndef SAREK_RUNTIME_CORE_REGISTRY_H
#define SAREK_RUNTIME_CORE_REGISTRY_H

#include "sarek-runtime/Backend.h"

#include <vector>

namespace sarek::runtime {

/// Defined outside the core. Must not touch a driver.
std::vector<const SarekBackend *> getBuiltInBackends();

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_REGISTRY_H
