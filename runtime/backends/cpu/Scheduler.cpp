// Cuts a grid into runs of blocks, which oneTBB's threads steal from each
// other.

#include "backends/cpu/Scheduler.h"
#include "backends/cpu/CpuQuota.h"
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
#include <utility>

namespace sarek::runtime::cpu {

using std::chrono::nanoseconds;

/// In the child of a fork, oneTBB's threads are gone and may have left locks.
/// TSan cannot see how they synchronize.
#ifdef __SANITIZE_THREAD__
static bool avoidsTbb = true;
#else
static bool avoidsTbb = false;
#endif

template <typename Index, typename Body>
static void forRanges(Index begin, Index end, Body body) {
  using Range = tbb::blocked_range<Index>;
  // Isolated: a launch from a task that the application cancels still runs
  // every block.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(
      Range(begin, end),
      [&](const Range &range) { body(range.begin(), range.end()); }, context);
}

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

/// How many blocks go in one call of a kernel, which nothing can interrupt. It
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
  Pieces(const Kernel &kernel, const SarekDispatch &dispatch, int64_t threads)
      : kernel(kernel), dispatch(dispatch),
        rows(int64_t{dispatch.grid[1]} * dispatch.grid[2]),
        usesTbb(threads > 1 && !avoidsTbb) {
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

  bool wasStopped() const { return isStopped.load(std::memory_order_relaxed); }

  void stopIfCancelled(nanoseconds now) {
    if (mayStop && std::this_thread::get_id() == caller && isCancelled(now))
      isStopped = true;
  }

  void run(int64_t begin, int64_t end) {
    Turn turn(*this);
    abi::CpuRange range{};
    std::ranges::copy(dispatch.grid, range.grid);
    std::ranges::copy(dispatch.block, range.block);
    while (begin < end && !wasStopped()) {
      int64_t row = begin / partsPerRow;
      int64_t first = begin % partsPerRow;
      int64_t parts = std::min(end - begin, partsPerRow - first);
      range.beginX = getStartOfPart(first);
      range.endX = getStartOfPart(first + parts);
      range.y = static_cast<int32_t>(row % dispatch.grid[1]);
      range.z = static_cast<int32_t>(row / dispatch.grid[1]);
      begin += parts;
      if (!mayStop) {
        kernel.function(dispatch.slots, &range, turn.memory);
      } else if (!runInSteps(range, turn)) {
        share(range);
        return share(begin, end);
      }
    }
  }

  /// Runs pieces on the threads of the current arena.
  void share(int64_t begin, int64_t end) {
    forRanges(begin, end, [&](int64_t from, int64_t to) { run(from, to); });
  }

private:
  /// A thread's stay in the launch.
  struct Turn {
    explicit Turn(const Pieces &pieces)
        : start(pieces.mayStop ? readCoarseClock() : nanoseconds()) {
      thread_local Scratch scratch;
      memory = scratch.reserve(pieces.kernel.scratchBytes);
    }

    abi::IeeeMode mode;
    void *memory = nullptr;
    nanoseconds start, now = start;
  };

  /// Only the caller's thread can ask whether to stop, and only while it has
  /// work. So a long turn returns false, to share what is left of `range`.
  bool runInSteps(abi::CpuRange &range, Turn &turn) {
    for (abi::CpuRange step = range; range.beginX < range.endX && !wasStopped();
         range.beginX = step.beginX = step.endX) {
      if (usesTbb && turn.now - turn.start > kCancelInterval)
        return false;
      int32_t blocks = std::min(range.endX - range.beginX, pace.getBlocks());
      step.endX = step.beginX + blocks;
      kernel.function(dispatch.slots, &step, turn.memory);
      nanoseconds before = std::exchange(turn.now, readCoarseClock());
      pace.note(blocks, turn.now - before);
      stopIfCancelled(turn.now);
    }
    return true;
  }

  void share(const abi::CpuRange &range) {
    forRanges(range.beginX, range.endX, [&](int32_t from, int32_t to) {
      abi::CpuRange part = range;
      part.beginX = from;
      part.endX = to;
      if (Turn turn(*this); !runInSteps(part, turn))
        share(part);
    });
  }

  int32_t getStartOfPart(int64_t part) const {
    return static_cast<int32_t>(part * dispatch.grid[0] / partsPerRow);
  }

  const Kernel &kernel;
  const SarekDispatch &dispatch;
  int64_t rows;
  int64_t partsPerRow = 1;
  bool mayStop = (rows > 1 || dispatch.grid[0] > 1) && hasCancelHandler();
  std::thread::id caller = std::this_thread::get_id();
  bool usesTbb;
  Pace pace;
  std::atomic<bool> isStopped = false;
};

} // namespace

/// Starts threads for this launch alone.
static void runWithoutTbb(Pieces &pieces, int64_t threads) {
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
      pieces.stopIfCancelled(readCoarseClock());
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
  arena.initialize(threads);
  arena.execute([&] { gatherThreads(threads); });
  return arenaThreads = threads;
}

void Scheduler::run(const Kernel &kernel, const SarekDispatch &dispatch) {
  bool isOneBlock = std::ranges::max(dispatch.grid) <= 1;
  int threads = isOneBlock ? 1 : wantedThreads;
  if (threads > 1 && !avoidsTbb)
    threads = startThreads();
  Pieces pieces(kernel, dispatch, threads);
  if (threads == 1)
    pieces.run(0, pieces.size());
  else if (avoidsTbb)
    runWithoutTbb(pieces, threads);
  else
    arena.execute([&] { pieces.share(0, pieces.size()); });
  if (pieces.wasStopped())
    failCancelled();
}

} // namespace sarek::runtime::cpu
