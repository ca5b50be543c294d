// Keeps a pool of pairs of events, and reads those that are complete.

#include "Stopwatch.h"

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

Stopwatch::Lap *Stopwatch::begin(Receiver receiver) {
  if (idle.empty() && pending.size() < kMaxPending) {
    Lap &lap = idle.emplace_back();
    if (!succeeds(sarekEventCreate(device, &lap.start)) ||
        !succeeds(sarekEventCreate(device, &lap.end)))
      idle.pop_back();
  }
  if (idle.empty()) {
    receiver(kUnknown);
    return nullptr;
  }
  pending.splice(pending.end(), idle, idle.begin());
  Lap &lap = pending.back();
  lap.receiver = std::move(receiver);
  lap.state = Lap::Launching;
  return &lap;
}

void Stopwatch::collect() {
  // Only the oldest is asked, so that a long queue costs one query a launch.
  while (!pending.empty() && pending.front().state != Lap::Launching) {
    Lap &lap = pending.front();
    bool done = false;
    bool valid =
        lap.state == Lap::Launched && succeeds(sarekEventQuery(lap.end, &done));
    if (valid && !done)
      return;
    double milliseconds = 0;
    valid = valid &&
            succeeds(sarekEventElapsed(lap.start, lap.end, &milliseconds)) &&
            milliseconds > 0;
    Receiver receiver = std::exchange(lap.receiver, nullptr);
    idle.splice(idle.end(), pending, pending.begin());
    receiver(valid ? milliseconds : kUnknown);
  }
}

} // namespace sarek::engine
