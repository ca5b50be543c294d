// Keeps a pool of pairs of events, and reads those that are complete.

#include "LaunchTimer.h"

#include <limits>
#include <utility>

namespace sarek::engine {

static constexpr double kUnknown = std::numeric_limits<double>::infinity();
static constexpr size_t kMaxPending = 64;

/// A launch that cannot be timed still runs.
static bool succeeds(SarekError *error) {
  sarekErrorFree(error);
  return error == nullptr;
}

LaunchTimer::Timing *LaunchTimer::begin(Receiver receiver) {
  if (idle.empty() && pending.size() < kMaxPending) {
    Timing &timing = idle.emplace_back();
    if (!succeeds(sarekEventCreate(device, &timing.start)) ||
        !succeeds(sarekEventCreate(device, &timing.end)))
      idle.pop_back();
  }
  if (idle.empty()) {
    receiver(kUnknown);
    return nullptr;
  }
  pending.splice(pending.end(), idle, idle.begin());
  Timing &timing = pending.back();
  timing.receiver = std::move(receiver);
  timing.state = Timing::Launching;
  return &timing;
}

void LaunchTimer::poll() {
  // Only the oldest is queried, so a long queue costs one query for each
  // launch.
  while (!pending.empty() && pending.front().state != Timing::Launching) {
    Timing &timing = pending.front();
    bool done = false;
    bool valid = timing.state == Timing::Launched &&
                 succeeds(sarekEventQuery(timing.end, &done));
    if (valid && !done)
      return;
    double milliseconds = 0;
    valid =
        valid &&
        succeeds(sarekEventElapsed(timing.start, timing.end, &milliseconds)) &&
        milliseconds > 0;
    Receiver receiver = std::exchange(timing.receiver, nullptr);
    idle.splice(idle.end(), pending, pending.begin());
    receiver(valid ? milliseconds : kUnknown);
  }
}

} // namespace sarek::engine
