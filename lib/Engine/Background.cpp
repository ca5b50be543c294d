// Each job gets a thread of its own, so an idle process has no extra thread.

#include "Background.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Threading.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <list>
#include <mutex>
#include <pthread.h>
#include <unistd.h>

namespace sarek::engine {

/// The jobs of one priority take one core in four, and at most four cores.
static constexpr int kCoresForOneJob = 4, kMaxThreads = 4;
/// Drivers count on the usual size, whatever `ulimit -s` says.
static constexpr size_t kStackBytes = size_t{8} << 20;
/// A `DriverCall` starts in the runtime, which takes some locks for a moment. A
/// fork gives it this long to get past them.
static constexpr std::chrono::milliseconds kDriverGrace(100);

static thread_local bool isJobThread = false;

class JobQueue {
public:
  /// It is never destroyed, as its threads may outlast the static destructors.
  static JobQueue &get() {
    static auto *queue = new JobQueue;
    return *queue;
  }

  void add(std::shared_ptr<Job> job, Job::Priority priority) {
    // Handlers run in reverse. These come after those of the runtime, whose
    // locks a job needs in order to finish.
    std::call_once(hasHandlers, [] {
      pthread_atfork([] { get().beforeFork(); }, [] { get().afterFork(); },
                     [] { get().resetInChild(); });
      std::ignore = on_exit([](int, void *) { get().stop(); }, nullptr);
    });
    std::scoped_lock lock(mutex);
    queued.push_back({std::move(job), priority});
    period = 0;
    startThreads();
  }

  /// After a fork, jobs start again only when somebody asks for them. So a
  /// series of forks waits for one compile, and not for one each.
  void resume() {
    if (!isPaused.load(std::memory_order_relaxed))
      return;
    std::scoped_lock lock(mutex);
    startThreads();
  }

  void finish(Job &job) {
    std::unique_lock lock(mutex);
    auto found = llvm::find_if(
        queued, [&](const Entry &each) { return each.job.get() == &job; });
    if (found == queued.end())
      return changed.wait(lock, [&] { return job.done || isExiting; });
    queued.erase(found);
    startThreads();
    lock.unlock();
    job.run();
    job.done = true;
  }

  bool wait(double milliseconds) {
    constexpr double kYear = 365 * 24 * 3600e3;
    std::chrono::duration<double, std::milli> limit(
        milliseconds > 0 ? std::min(milliseconds, kYear) : 0);
    auto deadline = std::chrono::steady_clock::now() + limit;
    std::unique_lock lock(mutex);
    do
      startThreads();
    while (period == 0 && !isExiting &&
           changed.wait_until(lock, deadline) != std::cv_status::timeout);
    return period != 0;
  }

  void enterDriver() {
    std::unique_lock lock(mutex);
    --compiling;
    changed.notify_all();
    changed.wait(lock, [&] { return forks == 0 && !isExiting; });
    ++inDriver;
  }

  void leaveDriver() {
    std::unique_lock lock(mutex);
    --inDriver;
    changed.notify_all();
    changed.wait(lock, [&] { return forks == 0; });
    ++compiling;
  }

  /// A compile may go on until the process is gone, since the engine's static
  /// objects are never destroyed; see StaticObjects.cpp.
  void stop() {
    std::unique_lock lock(mutex);
    isExiting = true;
    changed.notify_all();
    changed.wait(lock, [&] { return inDriver == 0 || isJobThread; });
  }

  const int maxThreads = std::clamp<int>(
      static_cast<int>(llvm::hardware_concurrency().compute_thread_count()) /
          kCoresForOneJob,
      1, kMaxThreads);
  /// It is zero while there are jobs.
  std::atomic<uint64_t> period = 1;

private:
  struct Entry {
    std::shared_ptr<Job> job;
    Job::Priority priority;
  };

  /// The caller holds the lock.
  void startThreads() {
    if (forks != 0 || isExiting)
      return;
    isPaused = false;
    startAll(Job::Priority::Needed);
    if (countRunning(Job::Priority::Needed) == 0)
      startAll(Job::Priority::Speculative);
    if (period != 0 || !queued.empty() || !running.empty())
      return;
    period = ++periods;
    changed.notify_all();
  }

  int64_t countRunning(Job::Priority priority) const {
    return std::ranges::count(running, priority, &Entry::priority);
  }

  void startAll(Job::Priority priority) {
    while (countRunning(priority) < maxThreads) {
      auto next = std::ranges::find(queued, priority, &Entry::priority);
      if (next == queued.end())
        return;
      running.splice(running.end(), queued, next);
      if (startThread(*next)) {
        ++compiling;
        continue;
      }
      next->job->done = true;
      running.erase(next);
    }
  }

  static bool startThread(Entry &entry) {
    // The application's signals go to its own threads.
    sigset_t blocked, former;
    sigfillset(&blocked);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGSYS})
      sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &former);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    auto main = [](void *own) -> void * {
      get().serve(*static_cast<Entry *>(own));
      return nullptr;
    };
    pthread_t thread{};
    bool isStarted = pthread_create(&thread, &attributes, main, &entry) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &former, nullptr);
    if (!isStarted)
      return false;
    // Such a thread gets its share of the cores, but preempts none on waking.
    // With a lower share it would starve beside a kernel that uses them all.
    sched_param parameters{};
    pthread_setschedparam(thread, SCHED_BATCH, &parameters);
    pthread_detach(thread);
    return true;
  }

  void serve(Entry &entry) {
    isJobThread = true;
    pthread_setname_np(pthread_self(), "sarek-compile");
    entry.job->run();
    std::unique_lock lock(mutex);
    std::shared_ptr<Job> job = std::move(entry.job);
    job->done = true;
    // If this is its last owner, freeing it may call a driver.
    lock.unlock();
    job = nullptr;
    lock.lock();
    running.remove_if([&](const Entry &each) { return &each == &entry; });
    --compiling;
    changed.notify_all();
    startThreads();
  }

  /// A compile takes LLVM's global locks, which a child could never get.
  void beforeFork() {
    std::unique_lock lock(mutex);
    ++forks;
    isPaused = true;
    changed.wait(lock, [&] { return compiling == 0; });
    changed.wait_for(lock, kDriverGrace,
                     [&] { return inDriver == (isJobThread ? 1 : 0); });
    lock.release();
  }

  void afterFork() {
    --forks;
    changed.notify_all();
    mutex.unlock();
  }

  void resetInChild() {
    // The threads that are gone may have left their jobs half changed, so those
    // are never freed.
    abandoned.splice(abandoned.end(), running);
    for (Entry &entry : abandoned)
      if (entry.job)
        entry.job->done = true;
    forks = inDriver = 0;
    isJobThread = false;
    std::construct_at(&changed);
    mutex.unlock();
  }

  std::once_flag hasHandlers;
  std::mutex mutex;
  std::condition_variable changed;
  std::list<Entry> queued, running, abandoned;
  /// The threads in a `DriverCall`, and those outside that are not held up.
  int inDriver = 0, compiling = 0;
  /// The threads that are in `fork`.
  int forks = 0;
  uint64_t periods = 1;
  bool isExiting = false;
  std::atomic<bool> isPaused = false;
};

/// An exit handler comes too late for the static objects that a driver makes
/// after it was added. But `exit` destroys the objects of its own thread first.
[[gnu::constructor]] static void watchMainThread() {
  struct Watch {
    ~Watch() { JobQueue::get().stop(); }
  };
  if (gettid() == getpid()) [[maybe_unused]]
    static thread_local Watch watch;
}

void Job::start(std::shared_ptr<Job> job, Priority priority) {
  JobQueue::get().add(std::move(job), priority);
}

bool Job::isDone() {
  if (!done)
    JobQueue::get().resume();
  return done;
}

void Job::finish() {
  if (!done)
    JobQueue::get().finish(*this);
}

DriverCall::DriverCall() {
  if (isJobThread)
    JobQueue::get().enterDriver();
}

DriverCall::~DriverCall() {
  if (isJobThread)
    JobQueue::get().leaveDriver();
}

int countJobThreads() { return JobQueue::get().maxThreads; }

std::optional<uint64_t> getQuietPeriod() {
  JobQueue &queue = JobQueue::get();
  queue.resume();
  uint64_t period = queue.period;
  return period == 0 ? std::nullopt : std::optional(period);
}

bool waitForJobs(double milliseconds) {
  return JobQueue::get().wait(milliseconds);
}

} // namespace sarek::engine
