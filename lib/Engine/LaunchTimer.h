// Times launches by the device's events, and never waits for one.

#ifndef SAREK_LIB_ENGINE_LAUNCHTIMER_H
#define SAREK_LIB_ENGINE_LAUNCHTIMER_H

#include "sarek-runtime/Stream.h"

#include <functional>
#include <list>

namespace sarek::engine {

/// This class is not thread-safe.
class LaunchTimer {
public:
  /// Receives milliseconds, or infinity if the launch could not be timed.
  using Receiver = std::function<void(double)>;

  struct Timing {
    ~Timing() {
      sarekEventFree(start);
      sarekEventFree(end);
    }

    SarekEvent *start = nullptr, *end = nullptr;
    Receiver receiver;
    /// The caller launches without holding its lock. Until it sets the state,
    /// the events may still hold the times of an earlier launch.
    enum State : uint8_t { Launching, Launched, Failed } state = Launching;
  };

  explicit LaunchTimer(SarekDevice *device) : device(device) {}

  /// The caller records the result's events, and then sets its state. If no
  /// events are available, this calls the receiver and returns null.
  Timing *begin(Receiver receiver);

  /// Passes on the times of the launches that are complete.
  void poll();

private:
  SarekDevice *device;
  std::list<Timing> pending, idle;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_LAUNCHTIMER_H
