// Gives a launch as many threads as it can gain from, going by the time that
// the kernel's blocks took before.

#include "backends/cpu/Scheduler.h"
#include "backends/cpu/Job.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace sarek::runtime::cpu {

/// How many forks lie between the first process and this one.
static std::atomic<int> generation = 0;

/// The child of a fork has none of its parent's workers, and the parent's pool
/// may have been in any state. So the child keeps that, but makes its own.
struct Scheduler::ProcessPool {
  ThreadPool pool;
  int generation;
  ProcessPool *parent;
};

Scheduler::Scheduler(int threads) : wantedThreads(threads) {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

ThreadPool &Scheduler::getPool() {
  ProcessPool *found = latest;
  if (found && found->generation == generation)
    return found->pool;
  auto *made = new ProcessPool{ThreadPool(wantedThreads), generation, found};
  if (latest.compare_exchange_strong(found, made))
    return made->pool;
  delete made;
  return found->pool;
}

/// `work` is in nanoseconds on one thread.
int Scheduler::countSharers(double work, int threads) const {
  // These make up for calling any workers, and each further one, if they spin.
  constexpr double kLeastWork = 3'000, kLeastShare = 500;
  // A shorter launch is over before a sleeping worker arrives. It wakes workers
  // only if it follows another closely, for the sake of those to come.
  constexpr double kLeastToWake = 50'000;
  if (work < kLeastWork ||
      (work < kLeastToWake &&
       Clock::now() - lastEnd.load(std::memory_order_relaxed) > kSpinTime))
    return 1;
  if (work >= kLeastShare * threads)
    return threads;
  // With few counts to choose from, the shares seldom change between launches.
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(work / kLeastShare)));
}

void Scheduler::run(Kernel &kernel, const SarekDispatch &dispatch) {
  double blocks = 1;
  for (int32_t size : dispatch.grid)
    blocks *= size;
  ThreadPool *pool = blocks > 1 && wantedThreads > 1 ? &getPool() : nullptr;
  int threads = pool ? pool->start() : 1;
  if (threads == 1) {
    Pieces pieces(kernel, dispatch, 1);
    pieces.run({0, pieces.size()}, [] {});
    return pieces.check();
  }

  double expected = kernel.blockTime.load(std::memory_order_relaxed);
  double work = expected == 0 ? std::numeric_limits<double>::infinity()
                              : expected * blocks;
  // A launch that is cancelled leaves the time unknown.
  kernel.blockTime.store(0, std::memory_order_relaxed);
  double taken = Job(kernel, dispatch, *pool, threads)
                     .run(countSharers(work, threads), work);
  // Too few threads cost far more than too many, so the estimate rises at once
  // and falls slowly.
  constexpr double kDecay = 0.75;
  kernel.blockTime.store(std::max(taken / blocks, expected * kDecay),
                         std::memory_order_relaxed);
  lastEnd.store(Clock::now(), std::memory_order_relaxed);
}

} // namespace sarek::runtime::cpu
