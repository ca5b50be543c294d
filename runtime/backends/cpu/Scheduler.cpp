// Cuts a grid into runs of blocks, which oneTBB's threads steal from each
// other.

#include "backends/cpu/Scheduler.h"
#include "backends/cpu/CpuQuota.h"
#include "backends/cpu/Interrupter.h"
#include "backends/cpu/StopFlag.h"
#include "backends/cpu/ThreadBudget.h"
#include "core/Cancel.h"
#include "core/Error.h"
#include "sarek-abi/IeeeMode.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <pthread.h>
#include <thread>

namespace sarek::runtime::cpu {

using std::chrono::nanoseconds;

/// In the child of a fork, oneTBB's threads are gone and may have left locks.
/// TSan cannot see how they synchronize.
#ifdef __SANITIZE_THREAD__
static bool avoidsTbb = true;
#else
static bool avoidsTbb = false;
#endif

namespace {

/// A thread's memory for the arrays of a block. A kernel never waits, so a
/// thread is inside at most one at a time, whichever launch it serves.
class Scratch {
public:
  void *reserve(size_t bytes) {
    if (memory && bytes <= capacity)
      return memory.get();
    constexpr size_t kAlignment = abi::kCpuScratchAlignment;
    memory.reset();
    capacity = (bytes / kAlignment + 1) * kAlignment;
    memory.reset(std::aligned_alloc(kAlignment, capacity));
    if (!memory)
      fail(SAREK_ERROR_OUT_OF_MEMORY, "cannot allocate ", bytes,
           " bytes for the shared and local arrays of a block");
    return memory.get();
  }

private:
  std::unique_ptr<void, void (*)(void *)> memory{nullptr, std::free};
  size_t capacity = 0;
};

/// How many blocks go in one call of a kernel that cannot be interrupted. It
/// starts at one, and grows while calls are short. A launch's threads share it.
class Pace {
public:
  int32_t getBlocks() const { return blocks.load(std::memory_order_relaxed); }

  void note(int32_t ran, nanoseconds time) {
    constexpr int32_t kGrowth = 8, kMostBlocks = 512;
    if (time > kCancelInterval)
      blocks.store(1, std::memory_order_relaxed);
    else if (ran < kMostBlocks && ran == getBlocks() &&
             time * kGrowth < kCancelInterval)
      blocks.store(ran * kGrowth, std::memory_order_relaxed);
  }

private:
  std::atomic<int32_t> blocks = 1;
};

/// A grid as a sequence of pieces: its rows in x, each cut into equal parts.
class Pieces {
public:
  Pieces(const Kernel &kernel, const SarekDispatch &dispatch, int64_t threads,
         StopFlag &stop)
      : kernel(kernel), dispatch(dispatch), stop(stop),
        rows(int64_t{dispatch.grid[1]} * dispatch.grid[2]) {
    // Whole rows use the cache best, but are only as many as the grid has.
    // Where those are too few to even out the load, cut finely: neighbouring
    // parts that one thread takes are joined again.
    constexpr int64_t kEnoughRowsPerThread = 16;
    constexpr int64_t kPartsPerThread = 64;
    if (threads > 1 && rows < kEnoughRowsPerThread * threads)
      partsPerRow =
          std::min<int64_t>(dispatch.grid[0], kPartsPerThread * threads / rows);
  }

  int64_t size() const { return rows * partsPerRow; }

  void run(int64_t begin, int64_t end) {
    thread_local Scratch scratch;
    void *memory = scratch.reserve(kernel.scratchBytes);
    abi::IeeeMode mode;
    auto runAll = [&] {
      forEachRange(begin, end, [&](const abi::CpuRange &range) {
        kernel.function(dispatch.slots, &range, memory);
      });
    };
    if (!mayStop)
      return runAll();
    // Compiled code holds no locks, but a function of the application's may.
    if (!kernel.code ||
        !runInterruptibly(std::ref(runAll), [&] { return stop.poll(); }))
      forEachRange(begin, end, [&](const abi::CpuRange &range) {
        runInSteps(range, memory);
      });
  }

private:
  template <typename Body>
  void forEachRange(int64_t begin, int64_t end, Body body) const {
    abi::CpuRange range{};
    std::ranges::copy(dispatch.grid, range.grid);
    std::ranges::copy(dispatch.block, range.block);
    while (begin < end && !stop.isSet()) {
      int64_t row = begin / partsPerRow;
      int64_t first = begin % partsPerRow;
      int64_t parts = std::min(end - begin, partsPerRow - first);
      range.beginX = getStartOfPart(first);
      range.endX = getStartOfPart(first + parts);
      range.y = static_cast<int32_t>(row % dispatch.grid[1]);
      range.z = static_cast<int32_t>(row / dispatch.grid[1]);
      begin += parts;
      body(range);
    }
  }

  void runInSteps(abi::CpuRange step, void *memory) {
    int32_t end = step.endX;
    do {
      int32_t blocks = std::min(end - step.beginX, pace.getBlocks());
      step.endX = step.beginX + blocks;
      nanoseconds start = readCoarseClock();
      kernel.function(dispatch.slots, &step, memory);
      pace.note(blocks, readCoarseClock() - start);
      step.beginX = step.endX;
    } while (!stop.poll() && step.beginX < end);
  }

  int32_t getStartOfPart(int64_t part) const {
    return static_cast<int32_t>(part * dispatch.grid[0] / partsPerRow);
  }

  const Kernel &kernel;
  const SarekDispatch &dispatch;
  StopFlag &stop;
  int64_t rows;
  int64_t partsPerRow = 1;
  bool mayStop = hasCancelHandler();
  Pace pace;
};

} // namespace

/// Runs the pieces on the threads of the current arena.
static void runWithTbb(Pieces &pieces) {
  using Range = tbb::blocked_range<int64_t>;
  // Isolated: a launch from a task that the application cancels still runs
  // every block.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(
      Range(0, pieces.size()),
      [&](const Range &range) { pieces.run(range.begin(), range.end()); },
      context);
}

/// Starts threads for this launch alone.
static void runWithoutTbb(Pieces &pieces, int64_t threads, StopFlag &stop) {
  constexpr int64_t kTurnsPerThread = 8;
  int64_t step =
      std::max<int64_t>(pieces.size() / (kTurnsPerThread * threads), 1);
  std::atomic<int64_t> next = 0;
  auto work = [&] {
    for (int64_t at = 0; (at = next.fetch_add(step)) < pieces.size();)
      pieces.run(at, std::min(at + step, pieces.size()));
  };
  std::vector<std::future<void>> helpers(std::min(threads, pieces.size()) - 1);
  for (std::future<void> &helper : helpers)
    helper = std::async(std::launch::async | std::launch::deferred, work);
  work();
  for (std::future<void> &helper : helpers) {
    while (helper.wait_for(kCancelInterval) == std::future_status::timeout)
      stop.poll();
    helper.get();
  }
}

int Scheduler::getDefaultThreads() {
  int cpus = tbb::info::default_concurrency();
  return std::min(cpus, readCpuQuota("/proc/self").value_or(cpus));
}

Scheduler::Scheduler(int threads) : wantedThreads(threads) {
  pthread_atfork(nullptr, nullptr, [] { avoidsTbb = true; });
  if (threads > tbb::info::default_concurrency())
    oversubscription.emplace(tbb::global_control::max_allowed_parallelism,
                             threads);
}

/// Returns once `count` threads have come to the current arena, or after a
/// while if the application keeps them from it.
static void gatherThreads(size_t count) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(50);
  count = std::min(count, tbb::global_control::active_value(
                              tbb::global_control::max_allowed_parallelism));
  std::atomic<size_t> arrived = 0;
  auto wait = [&](size_t) {
    for (++arrived; arrived < count && Clock::now() < deadline;)
      std::this_thread::yield();
  };
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(size_t{0}, count, wait, tbb::simple_partitioner(), context);
}

/// oneTBB ends the process if it cannot start a thread, and hangs after it has
/// failed to make an arena. So it gets only the threads that fit, all at once.
int Scheduler::startThreads() {
  if (int threads = arenaThreads.load(std::memory_order_acquire))
    return threads;
  std::scoped_lock lock(starting);
  if (arenaThreads != 0)
    return arenaThreads;
  int threads = 1 + countAffordableThreads(wantedThreads - 1);
  if (threads == 1)
    return 1;
  first.arena.initialize(threads);
  first.arena.execute([&] { gatherThreads(threads); });
  return arenaThreads = threads;
}

tbb::task_arena &Scheduler::takeArena(std::unique_lock<std::mutex> &taken) {
  Arena *candidate = &first;
  while (!(taken = std::unique_lock(candidate->inUse, std::try_to_lock))) {
    std::scoped_lock lock(starting);
    if (!candidate->next) {
      auto added = std::make_unique<Arena>();
      added->arena.initialize(arenaThreads);
      candidate->next = std::move(added);
    }
    candidate = candidate->next.get();
  }
  return candidate->arena;
}

void Scheduler::run(const Kernel &kernel, const SarekDispatch &dispatch) {
  bool isOneBlock = std::ranges::max(dispatch.grid) <= 1;
  int threads = isOneBlock ? 1 : wantedThreads;
  if (threads > 1 && !avoidsTbb)
    threads = startThreads();
  std::unique_lock<std::mutex> taken;
  tbb::task_arena *arena =
      threads > 1 && !avoidsTbb ? &takeArena(taken) : nullptr;
  StopFlag stop(arena);
  Pieces pieces(kernel, dispatch, threads, stop);
  if (arena)
    arena->execute([&] { runWithTbb(pieces); });
  else if (threads == 1)
    pieces.run(0, pieces.size());
  else
    runWithoutTbb(pieces, threads, stop);
  if (stop.isSet())
    failCancelled();
}

} // namespace sarek::runtime::cpu
