// Runs schedules, and replays those that come again. It uses only the runtime's
// C API, so the engine and the loader of bundles share it.

#ifndef SAREK_PIPELINE_EXECUTOR_H
#define SAREK_PIPELINE_EXECUTOR_H

#include "sarek-pipeline/Schedule.h"

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

namespace sarek::pipeline {

using Arguments = std::span<const SarekArgument>;

/// How to run the kernels that steps name.
struct Launcher {
  /// Checks a launch, completes its block, and compiles what it needs. Gives
  /// the kernel's program, unless a later launch may find a better one.
  Error (*prepare)(void *kernel, SarekDevice *device, SarekLaunchSize &size,
                   Arguments arguments, SarekProgram *&program);
  Error (*launch)(void *kernel, SarekDevice *device,
                  const SarekLaunchSize &size, Arguments arguments);
};

/// Thread-safe.
class Executor {
public:
  explicit Executor(Launcher launcher) : launcher(launcher) {}

  /// Starts nothing unless every launch passes its checks and has its code.
  /// `started` tells an error of those from a later one.
  Error run(SarekDevice *device, const Schedule &schedule, bool &started);

  /// Drops the graphs, and with them all that points to kernels.
  void forget();

  /// The calls that were replayed from a graph.
  std::atomic<uint64_t> replays = 0;

private:
  struct Recording;
  class Call;

  /// Returns whether these very launches have come before.
  bool recall(const std::string &key, std::shared_ptr<Recording> &recording);
  void remember(const std::string &key, std::shared_ptr<Recording> recording);

  Launcher launcher;
  std::mutex mutex;
  /// The last schedules, the latest first.
  std::list<std::pair<std::string, std::shared_ptr<Recording>>> recent;
};

/// Checks the arguments of a call against a host program's parameters.
class Parameters {
public:
  Error load(const abi::Signature &signature);
  Error read(SarekDevice *device, Arguments arguments,
             std::vector<Operand> &operands) const;

private:
  std::shared_ptr<void> signature;
};

} // namespace sarek::pipeline

#endif // SAREK_PIPELINE_EXECUTOR_H
