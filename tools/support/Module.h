// Loads the input files of a command line as one module.

#ifndef SAREK_TOOLS_SUPPORT_MODULE_H
#define SAREK_TOOLS_SUPPORT_MODULE_H

#include "sarek-c/Engine.h"
#include "support/CommandLine.h"
#include "support/Tool.h"

namespace sarek::tools {

/// Obeys `--plan` and `--remarks`.
Owned<SarekModule> loadModule(const CommandLine &line,
                              SarekModuleOptions options);

/// Fails if `path`, which may be null, is one of the sources.
void checkNotSource(const CommandLine &line, const char *path);

} // namespace sarek::tools

#endif // SAREK_TOOLS_SUPPORT_MODULE_H
