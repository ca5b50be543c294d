// The host's side of a device's log, whose format is in sarek-abi/Log.h.

#ifndef SAREK_RUNTIME_CORE_DEVICELOG_H
#define SAREK_RUNTIME_CORE_DEVICELOG_H

#include "core/Stream.h"
#include "sarek-abi/Signature.h"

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
  explicit DeviceLog(SarekDevice &device) : device(device) {}

  /// Calls `launch` with the log's address. No launch can fall between reading
  /// the log and clearing it, so no record is lost.
  template <typename Launch>
  void launchWith(std::span<const LogWriter> launched, SarekStream &stream,
                  Launch launch) {
    std::scoped_lock lock(mutex);
    enrol(launched, stream);
    launch(address);
  }

  /// Waits for the streams that may write the log, empties it, prints what it
  /// held, and throws its fault.
  void report(SarekStream &stream);

  std::mutex mutex;

private:
  void enrol(std::span<const LogWriter> launched, SarekStream &stream);
  std::vector<uint32_t> takeWords(SarekStream &stream);

  SarekDevice &device;
  /// Zero until a program needs the log.
  uint64_t address = 0;
  /// The programs launched since the last report, ordered by id.
  std::vector<LogWriter> writers;
  std::vector<StreamNumber> streams;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_DEVICELOG_H
