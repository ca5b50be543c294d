// Keeps a fork and the exit from meeting other threads in the engine, and fails
// a process whose kernel's fault was left for the exit to find.

#include "Scope.h"
#include "Trace.h"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

namespace sarek::python {

/// Longer than most compiles, and short enough for a kernel that never ends.
static constexpr std::chrono::seconds kMostWaitAtExit(2);
static constexpr std::chrono::microseconds kPollInterval(200);

/// The threads that are in the engine. It grows only with the GIL.
static std::atomic<int> activeCalls = 0;
/// The thread that is about to fork. The GIL guards it.
static PyThreadState *forking = nullptr;
static bool hasFailed = false;

static void letOthersRun() {
  Unlocked unlocked(Unlocked::Purpose::Wait);
  std::this_thread::sleep_for(kPollInterval);
}

Unlocked::Unlocked(Purpose purpose) : isCounted(purpose != Purpose::Wait) {
  while (forking && purpose == Purpose::Call && forking != PyThreadState_Get())
    letOthersRun();
  if (isCounted)
    ++activeCalls;
  state = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  if (isCounted)
    --activeCalls;
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Python is exiting, and unwinds this daemon thread. That would abort the
    // process here, so the thread sleeps instead, as it does from Python 3.14.
    while (true)
      pause();
  }
}

/// The child would wait for good for a lock that another thread has, as in a
/// compile. A handler of pthread_atfork would come too late: those of the
/// runtime and of drivers take locks that the calls need to finish.
static void beforeFork() {
  forking = PyThreadState_Get();
  while (activeCalls != 0)
    letOthersRun();
}

static void afterFork(bool isChild) {
  forking = nullptr;
  if (!isChild)
    return;
  activeCalls = 0;
  hasFailed = false;
  forgetUsedDevices();
  forgetOtherTraces();
}

static void endProcess(int status, void *) {
  bool hidesFailure = hasFailed && status == EXIT_SUCCESS;
  // LLVM's static objects, and those of drivers, must outlast their users.
  if (activeCalls != 0) {
    std::fflush(nullptr);
    _exit(hidesFailure ? EXIT_FAILURE : status);
  }
  // glibc goes on with the remaining handlers, and the new status.
  if (hidesFailure)
    std::exit(EXIT_FAILURE);
}

/// Python is gone, so no thread can start another call.
static void afterPython() {
  auto deadline = std::chrono::steady_clock::now() + kMostWaitAtExit;
  while (activeCalls != 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(kPollInterval);
  // As the last handler to be added, it runs before any destructor.
  on_exit(endProcess, nullptr);
}

void bindProcess(nb::module_ &module) {
  Py_AtExit(afterPython);
  module.def("before_fork", beforeFork);
  module.def("after_fork", afterFork);
  module.def("fail_at_exit", [] { hasFailed = true; });
}

} // namespace sarek::python
