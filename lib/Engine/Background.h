// Runs compiles on other threads, and keeps them out of the way of a fork and
// of the exit. docs/design.md gives the reasons.

#ifndef SAREK_LIB_ENGINE_BACKGROUND_H
#define SAREK_LIB_ENGINE_BACKGROUND_H

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

namespace sarek::engine {

/// Work for the background. It must own all that it uses, since nothing waits
/// for it when a module is freed or the process exits.
class Job {
public:
  /// A speculative job starts only when no other kind is left.
  enum class Priority : uint8_t { Needed, Speculative };

  virtual ~Job() = default;

  static void start(std::shared_ptr<Job> job, Priority priority);

  /// Whether the job is over, so that its results may be read. It may be over
  /// without having run to its end: if no thread could be started for it, or if
  /// this is the child of a fork that came during its `DriverCall`.
  bool isDone();
  /// Waits for the job, or runs it on this thread if it has not started. It
  /// returns early once the process is exiting.
  void finish();

private:
  friend class JobQueue;

  virtual void run() noexcept = 0;

  std::atomic<bool> done = false;
};

/// Marks the part of a job that calls a device's driver. The exit waits for it,
/// since it destroys the driver's objects. A fork does not, since a driver may
/// itself fork while it holds a lock that the call needs. On any other thread
/// than a job's own, this does nothing.
class DriverCall {
public:
  DriverCall();
  DriverCall(const DriverCall &) = delete;
  ~DriverCall();
};

/// Returns how many jobs of one priority may run at a time.
int countJobThreads();

/// Returns nothing while there are jobs. Otherwise it returns a number that
/// stays the same until the next job.
std::optional<uint64_t> getQuietPeriod();

/// Returns whether all jobs were over in time.
bool waitForJobs(double milliseconds);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_BACKGROUND_H
