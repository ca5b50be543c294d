// What sarek-run runs: a kernel or a pipeline.

#ifndef SAREK_TOOLS_RUN_ENTRY_H
#define SAREK_TOOLS_RUN_ENTRY_H

#include "sarek-c/Pipeline.h"
#include "support/CommandLine.h"
#include "support/Tool.h"

namespace sarek::tools {

struct Entry {
  /// Takes what `--pipeline` or `--kernel` names. Without either, a pipeline is
  /// meant if the module has one and no grid is given.
  Entry(SarekModule *module, const CommandLine &line);

  const char *getName() const;
  /// Returns the name for messages, as in "kernel 'scale'".
  std::string describe() const;
  std::vector<SarekParameter> getParameters() const;

  /// A pipeline ignores the size.
  void start(SarekDevice *device, const SarekLaunchSize &size,
             std::span<const SarekArgument> arguments) const;
  std::string explain(SarekDevice *device,
                      std::span<const SarekArgument> arguments) const;

  /// One of the two is null.
  SarekKernel *kernel = nullptr;
  Owned<SarekPipeline> pipeline{nullptr, sarekPipelineFree};
};

} // namespace sarek::tools

#endif // SAREK_TOOLS_RUN_ENTRY_H
