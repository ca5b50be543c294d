// Times launches by the device's events, and never waits for one.

#ifndef SAREK_LIB_ENGINE_STOPWATCH_H
#define SAREK_LIB_ENGINE_STOPWATCH_H

#include "sarek-runtime/Stream.h"

#include <functional>
#include <list>

namespace sarek::engine {

/// Not thread-safe.
class Stopwatch {
public:
  /// Receives milliseconds, or infinity if the launch could not be timed.
  using Receiver = std::function<void(double)>;

  struct Lap {
    ~Lap() {
      sarekEventFree(start);
      sarekEventFree(end);
    }

    SarekEvent *start = nullptr, *end = nullptr;
    Receiver receiver;
    /// The launch is made without the owner's lock. Until it says how that
    /// went, the events hold an earlier lap's times.
    enum State : uint8_t { Launching, Launched, Failed } state = Launching;
  };

  explicit Stopwatch(SarekDevice *device) : device(device) {}

  /// The caller records the events, and then sets the state. If there are none
  /// to be had, returns null after calling the receiver.
  Lap *begin(Receiver receiver);

  /// Passes on the times of the launches that are complete.
  void poll() {
    if (!pending.empty())
      collect();
  }

private:
  void collect();

  SarekDevice *device;
  std::list<Lap> pending, idle;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_STOPWATCH_H
