// Streams, through which all work reaches a back end, and a device's table of
// them.

#ifndef SAREK_RUNTIME_CORE_STREAM_H
#define SAREK_RUNTIME_CORE_STREAM_H

#include "core/Marker.h"
#include "core/Worker.h"
#include "sarek-runtime/Backend.h"
#include "sarek-runtime/Stream.h"

#include <map>
#include <span>

namespace sarek::runtime {
/// Names a stream of a device, and is never used twice, so it can be kept after
/// the stream is gone: then all its work is done. The default stream has 0.
using StreamNumber = uint64_t;
} // namespace sarek::runtime

/// Its functions queue work, and check nothing.
struct SarekStream {
  SarekStream(SarekDevice &device, sarek::runtime::StreamNumber number)
      : device(device), number(number) {}

  /// Takes the parts of one grid.
  void launch(void *kernel, std::span<const SarekDispatch> parts);
  void write(uint64_t to, const void *from, size_t size);
  void read(void *to, uint64_t from, size_t size);
  void copy(uint64_t to, uint64_t from, size_t size);
  void fill(uint64_t to, uint32_t word, size_t count);

  sarek::runtime::MarkerRef mark();
  /// Makes later work wait for the marker, which may be of any device.
  void waitFor(const sarek::runtime::MarkerRef &marker);
  /// Makes later work wait for all that has been queued on `other`.
  void follow(SarekStream &other);
  /// Waits, and reports no fault.
  void finish();

  /// Whether its work is complete when a call returns.
  bool isImmediate() const;

  SarekDevice &device;
  const sarek::runtime::StreamNumber number;
  /// The back end's stream.
  void *handle = nullptr;
  bool ownsHandle = false;
  /// Only a created stream of a synchronous back end has a worker.
  std::unique_ptr<sarek::runtime::Worker> worker;

private:
  template <typename Work>
  void run(Work work);
};

namespace sarek::runtime {

class StreamTable {
public:
  explicit StreamTable(SarekDevice &device);

  SarekStream &getDefault() { return defaultStream; }
  /// The calling thread's.
  SarekStream &getCurrent() {
    return count == 0 ? defaultStream : findCurrent();
  }
  void setCurrent(SarekStream &stream);

  /// `start` prepares the stream before others can see it.
  SarekStream &add(const std::function<void(SarekStream &)> &start);
  void remove(SarekStream &stream);

  /// Null if it has been freed. The stream stays while this does.
  std::shared_ptr<SarekStream> find(StreamNumber number);
  void finish(StreamNumber number);
  void finishAll();
  /// Makes `stream`, of any device, follow this device's stream `number`.
  void order(SarekStream &stream, StreamNumber number);

  /// In the child of a fork, where no worker's thread exists.
  void replaceWorkers();

  std::mutex mutex;

private:
  SarekStream &findCurrent();

  SarekStream defaultStream;
  /// This is the device's index in each thread's table of current streams.
  const size_t ordinal;
  std::map<StreamNumber, std::shared_ptr<SarekStream>> created;
  std::atomic<StreamNumber> lastNumber = 0;
  std::atomic<size_t> count = 0;
  /// Tells threads that their current stream may be gone.
  std::atomic<uint64_t> removals = 0;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_STREAM_H
