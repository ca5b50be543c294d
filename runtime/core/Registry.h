// How the core checks the tables of back ends, and loads those of plugins.

#ifndef SAREK_RUNTIME_CORE_REGISTRY_H
#define SAREK_RUNTIME_CORE_REGISTRY_H

#include "sarek-runtime/Backend.h"

namespace sarek::runtime {

/// Throws unless the runtime can work with the table.
void checkTable(const SarekBackend &table);

/// Loads those of SAREK_PLUGINS, the first time.
void loadListedPlugins();
/// Also throws if one of them did not load.
void checkListedPlugins();

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_REGISTRY_H
