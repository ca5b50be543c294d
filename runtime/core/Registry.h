// How the core learns of back ends: those built in, and plugins.

#ifndef SAREK_RUNTIME_CORE_REGISTRY_H
#define SAREK_RUNTIME_CORE_REGISTRY_H

#include "sarek-runtime/Backend.h"

#include <vector>

namespace sarek::runtime {

/// Defined outside the core. Must not touch a driver.
std::vector<const SarekBackend *> getBuiltInBackends();

/// Throws unless the runtime can work with the table.
void checkTable(const SarekBackend &table);

/// Loads those of SAREK_PLUGINS, the first time.
void loadListedPlugins();
/// Also throws if one of them did not load.
void checkListedPlugins();

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_REGISTRY_H
