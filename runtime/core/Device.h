// The object behind the C API's handle of a device.

#ifndef SAREK_RUNTIME_CORE_DEVICE_H
#define SAREK_RUNTIME_CORE_DEVICE_H

#include "core/DeviceLog.h"
#include "core/Error.h"
#include "core/Pool.h"

struct SarekDevice {
  SarekDevice(const SarekBackend &table, void *handle, int32_t index,
              const SarekDeviceInfo &description);

  /// Calls a function of the back end, and throws its error.
  template <typename Function, typename... Arguments>
  void call(Function SarekBackend::*function, Arguments... arguments) {
    if constexpr (std::is_void_v<
                      std::invoke_result_t<Function, void *, Arguments...>>)
      (backend->*function)(handle, arguments...);
    else
      sarek::runtime::check((backend->*function)(handle, arguments...));
  }

  /// Keeps a worker's first error, if any, for the next report.
  void deferFailure(SarekError *error);
  /// Prints what kernels printed, and throws the first fault. `stream` is idle.
  void report(SarekStream &stream);

  void beforeFork();
  void afterFork(bool isChild);
  /// Whether this is the child of a fork that the device did not survive.
  bool isInherited() const { return handle == this; }

  /// These two change only in the child of a fork, to refuse all work.
  const SarekBackend *backend;
  void *handle;
  const std::string id;
  SarekDeviceInfo info;
  sarek::runtime::StreamTable streams;
  sarek::runtime::Pool pool;
  sarek::runtime::DeviceLog log;
  sarek::runtime::Clock clock;
  std::atomic<uint64_t> bytesWritten = 0, bytesRead = 0;

private:
  std::atomic<SarekError *> deferred = nullptr;
};

namespace sarek::runtime {
/// Says that `subject`, a device or a back end, did not survive a fork.
SarekError *makeForkError(const char *subject);
} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_DEVICE_H
