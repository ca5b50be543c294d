// A worker takes the seats that it is offered. Without an offer it spins for a
// while, and then sleeps.

#include "backends/cpu/ThreadPool.h"
#include "backends/cpu/Job.h"
#include "backends/cpu/ThreadBudget.h"

#include <sched.h>

namespace sarek::runtime::cpu {

using State = Seat::State;

bool ThreadPool::startWorker(int worker) {
  using Start = std::pair<ThreadPool *, int>;
  auto enter = [](void *data) -> void * {
    auto [pool, worker] = *std::unique_ptr<Start>(static_cast<Start *>(data));
    pthread_setname_np(pthread_self(), "sarek-cpu");
    useAllCpus();
    pool->serve(worker);
  };
  auto *start = new Start(this, worker);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
  pthread_t thread{};
  bool hasStarted = pthread_create(&thread, &attributes, enter, start) == 0;
  pthread_attr_destroy(&attributes);
  if (!hasStarted)
    delete start;
  return hasStarted;
}

int ThreadPool::start() {
  if (int running = threads; running > 1)
    return running;
  std::scoped_lock lock(starting);
  if (threads > 1)
    return threads;
  int workers = countAffordableThreads(static_cast<int>(sleepers.size()) - 1);
  int running = 1;
  while (running <= workers && startWorker(running))
    ++running;
  return threads = running;
}

Team &ThreadPool::takeTeam() {
  Team *team = &first;
  for (; team->isInUse.test_and_set(std::memory_order_acquire);
       team = team->next) {
    if (team->next)
      continue;
    auto *added = new Team(static_cast<int>(sleepers.size()));
    if (Team *none = nullptr; !team->next.compare_exchange_strong(none, added))
      delete added;
  }
  return *team;
}

/// A wake-up costs microseconds, so each thread wakes only a few, which go on.
void ThreadPool::wake(int threads) {
  constexpr int kMostWakeUps = 4;
  // Either this sees that a worker sleeps, or the worker sees its offer.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (int worker = 1, woken = 0; worker < threads && woken < kMostWakeUps;
       ++worker) {
    std::atomic<int32_t> &word = sleepers[worker].word;
    if (int32_t seen = word; seen == Sleeper::kAsleep &&
                             word.compare_exchange_strong(seen, threads)) {
      wakeOne(word);
      ++woken;
    }
  }
}

void ThreadPool::sleep(int worker) {
  std::atomic<int32_t> &word = sleepers[worker].word;
  word = Sleeper::kAsleep;
  if (!findOffer(worker))
    while (word == Sleeper::kAsleep)
      sleepOn(word, Sleeper::kAsleep);
  wake(word.exchange(0));
}

Seat *ThreadPool::findOffer(int worker) {
  for (Team *team = &first; team; team = team->next)
    if (team->seats[worker].state == State::Offered)
      return &team->seats[worker];
  return nullptr;
}

/// Soon it yields between looks, as another thread may be waiting for the CPU.
Seat *ThreadPool::spinForOffer(int worker) {
  constexpr std::chrono::microseconds kTimeWithoutYielding(25);
  constexpr int kLooks = 32;
  for (Clock::time_point start = Clock::now();;) {
    for (int look = 0; look < kLooks; ++look) {
      if (Seat *seat = findOffer(worker))
        return seat;
      relax();
    }
    Clock::duration spun = Clock::now() - start;
    if (spun > kSpinTime)
      return nullptr;
    if (spun > kTimeWithoutYielding)
      sched_yield();
  }
}

void ThreadPool::serve(int worker) {
  while (true) {
    Seat *seat = spinForOffer(worker);
    if (!seat) {
      sleep(worker);
      continue;
    }
    // The job may be gone already, but a prefetch cannot fault.
    const auto *bytes = reinterpret_cast<const char *>(seat->job.load());
    for (size_t offset = 0; offset < sizeof(Job); offset += kCacheLinePair / 2)
      __builtin_prefetch(bytes + offset);
    if (State offered = State::Offered;
        !seat->state.compare_exchange_strong(offered, State::Taken))
      continue;
    seat->job.load()->help(worker);
    if (seat->state.exchange(State::Closed) == State::Awaited)
      wakeOne(seat->state);
  }
}

} // namespace sarek::runtime::cpu
