// A point in a stream's work. Each recording of an event makes a new one, so
// whoever waits for it is not disturbed by the next.

#ifndef SAREK_RUNTIME_CORE_MARKER_H
#define SAREK_RUNTIME_CORE_MARKER_H

#include "sarek-runtime/Runtime.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace sarek::runtime {

class Marker {
public:
  explicit Marker(SarekDevice &device);
  ~Marker();
  Marker(const Marker &) = delete;
  Marker &operator=(const Marker &) = delete;

  bool isDone() { return query(false); }
  void wait() { query(true); }
  /// Waits for both markers, which must be of one device.
  double getMillisecondsSince(Marker &start);

  /// On a synchronous back end, called when the stream gets here.
  void reach();

  SarekDevice &device;
  /// The back end's event, unless that is synchronous.
  void *handle = nullptr;
  /// If a worker will reach it: the number of the stream, and of the task.
  uint64_t stream = 0, task = 0;

private:
  bool query(bool wait);

  std::atomic<bool> done = false;
  double time = 0;
};

using MarkerRef = std::shared_ptr<Marker>;

/// A marker whose time on the host's clock is known.
struct Anchor {
  MarkerRef marker;
  double time = 0;
};

/// What a device keeps for timing.
struct Clock {
  std::mutex mutex;
  /// Events that no marker uses. Drivers are slow to make them.
  std::vector<void *> spareEvents;
  Anchor anchor;
};

} // namespace sarek::runtime

struct SarekEvent {
  void set(sarek::runtime::MarkerRef next) {
    std::scoped_lock lock(mutex);
    marker.swap(next);
  }
  /// Null if it has not been recorded.
  sarek::runtime::MarkerRef get() {
    std::scoped_lock lock(mutex);
    return marker;
  }

  SarekDevice &device;
  std::mutex mutex;
  sarek::runtime::MarkerRef marker;
};

#endif // SAREK_RUNTIME_CORE_MARKER_H
