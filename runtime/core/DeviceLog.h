// The host's side of a device's log, whose format is in sarek-abi/Log.h.

#ifndef SAREK_RUNTIME_CORE_DEVICELOG_H
#define SAREK_RUNTIME_CORE_DEVICELOG_H

#include "sarek-abi/Signature.h"
#include "sarek-runtime/Backend.h"

#include <memory>
#include <mutex>

namespace sarek::runtime {

/// A program, as the log knows it. The log shares the signature, since the
/// program may be freed before its records are read.
struct LogWriter {
  uint32_t id = 0;
  std::shared_ptr<const abi::Signature> signature;
};

class DeviceLog {
public:
  DeviceLog(const SarekBackend &backend, void *device)
      : backend(backend), device(device) {}

  /// Calls `launch` with the log's address. No launch can fall between reading
  /// the log and clearing it, so no record is lost.
  template <typename Launch>
  void launchWith(const LogWriter &writer, Launch launch) {
    std::scoped_lock lock(mutex);
    enrol(writer);
    launch(address);
  }

  /// Empties the log, prints what it held, and throws its fault.
  void report();

private:
  void enrol(const LogWriter &writer);
  void clear(uint64_t log, size_t words);
  std::vector<uint32_t> takeWords();

  const SarekBackend &backend;
  void *device;
  std::mutex mutex;
  /// Zero until a program needs the log.
  uint64_t address = 0;
  /// The programs launched since the last report, ordered by id.
  std::vector<LogWriter> writers;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_DEVICELOG_H
