// Gives each thread a timer on its own CPU clock, so a thread that sleeps gets
// no signal. A tick that finds no work does not start the timer again, and work
// that finds the timer running makes no system call.

#include "backends/cpu/Interrupter.h"

#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <pthread.h>
#include <unistd.h>
#include <utility>

namespace sarek::runtime::cpu {

/// It is ignored by default, and debuggers pass it on silently.
static constexpr int kSignal = SIGURG;
static constexpr itimerspec kOneTick{.it_value = {.tv_nsec = 20'000'000}};

/// Holds each thread's `Timer`. Unlike a `thread_local` of a shared library, it
/// never allocates when read. Its address marks the signals that are ticks.
static pthread_key_t timerKey;
static struct sigaction formerAction;

namespace {
struct Timer {
  Timer() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kSignal;
    event.sigev_value.sival_ptr = &timerKey;
    event._sigev_un._tid = gettid();
    exists = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &id) == 0;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, kSignal);
    if (exists)
      pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  }
  Timer(const Timer &) = delete;
  ~Timer() {
    if (exists)
      timer_delete(id);
  }

  void start() {
    isRunning = true;
    timer_settime(id, 0, &kOneTick, nullptr);
  }

  timer_t id{};
  bool exists;
  std::atomic<bool> isRunning = false;
  /// The signals that the thread had blocked at the last tick.
  uint64_t blocked = 0;
  /// Null unless the thread is inside its work.
  std::atomic<const std::function<bool()> *> mustStop = nullptr;
  sigjmp_buf exit{};
};
} // namespace

static Timer *findTimer() {
  return static_cast<Timer *>(pthread_getspecific(timerKey));
}

[[noreturn]] static void leaveWork() { siglongjmp(findTimer()->exit, 1); }

/// A jump out of the signal handler itself would keep the handler's signal mask
/// and floating-point mode. A return restores the thread's own.
static void returnToLeaveWork(mcontext_t &registers) {
  auto target = reinterpret_cast<intptr_t>(leaveWork);
#ifdef __x86_64__
  registers.gregs[REG_RIP] = target;
  // A function expects an aligned stack with a return address pushed on it.
  registers.gregs[REG_RSP] = (registers.gregs[REG_RSP] & -16) - 8;
#else
  registers.pc = target;
#endif
}

static void onTick(Timer &timer, ucontext_t &context) {
  timer.isRunning = false;
  const std::function<bool()> *mustStop = timer.mustStop;
  if (!mustStop)
    return;
  // Another signal's handler may be running on top of the work, and must be
  // left to finish. It shows as a change in the signals that are blocked.
  uint64_t blocked = 0;
  std::memcpy(&blocked, &context.uc_sigmask, sizeof(blocked));
  if (std::exchange(timer.blocked, blocked) == blocked && (*mustStop)())
    returnToLeaveWork(context.uc_mcontext);
  else
    timer.start();
}

static void onSignal(int number, siginfo_t *info, void *context) {
  int savedErrno = errno;
  if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &timerKey) {
    if (Timer *timer = findTimer())
      onTick(*timer, *static_cast<ucontext_t *>(context));
  } else if (formerAction.sa_handler != SIG_DFL &&
             formerAction.sa_handler != SIG_IGN) {
    if (formerAction.sa_flags & SA_SIGINFO)
      formerAction.sa_sigaction(number, info, context);
    else
      formerAction.sa_handler(number);
  }
  errno = savedErrno;
}

/// The child of a fork has none of its parent's timers.
static void forgetTimer() {
  if (Timer *timer = findTimer()) {
    pthread_setspecific(timerKey, nullptr);
    timer->exists = false;
    delete timer;
  }
}

static bool installHandler() {
#ifdef __SANITIZE_THREAD__
  // TSan holds a signal back until the thread runs instrumented code.
  constexpr bool kHasSignals = false;
#else
  constexpr bool kHasSignals = true;
#endif
  auto destroy = [](void *timer) { delete static_cast<Timer *>(timer); };
  if (!kHasSignals || pthread_key_create(&timerKey, destroy) != 0 ||
      pthread_atfork(nullptr, nullptr, forgetTimer) != 0 ||
      sigaction(kSignal, nullptr, &formerAction) != 0)
    return false;
  // The former handler still gets the stack and the mask that it asked for.
  struct sigaction action = formerAction;
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | (action.sa_flags & SA_ONSTACK);
  return sigaction(kSignal, &action, nullptr) == 0;
}

/// Null if the system gives this thread no timer.
static Timer *getTimer() {
  static const bool hasHandler = installHandler();
  if (!hasHandler)
    return nullptr;
  Timer *timer = findTimer();
  if (!timer && pthread_setspecific(timerKey, timer = new Timer) != 0) {
    delete timer;
    return nullptr;
  }
  return timer->exists ? timer : nullptr;
}

bool runInterruptibly(const std::function<void()> &work,
                      const std::function<bool()> &mustStop) {
  Timer *timer = getTimer();
  if (!timer)
    return false;
  // A series of short runs may be between two of them at every tick.
  if (!timer->isRunning && mustStop())
    return true;
  if (sigsetjmp(timer->exit, 0) == 0) {
    timer->mustStop.store(&mustStop, std::memory_order_release);
    // In the other order, a tick between the two would leave the timer off.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!timer->isRunning)
      timer->start();
    work();
  }
  timer->mustStop.store(nullptr, std::memory_order_release);
  return true;
}

} // namespace sarek::runtime::cpu
