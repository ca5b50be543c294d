// Cuts a grid into runs of blocks, which oneTBB's threads steal from each
// other.

#include "backends/cpu/Scheduler.h"
#include "backends/cpu/IeeeMode.h"
#include "core/Error.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <pthread.h>

namespace sarek::runtime::cpu {
namespace {

/// A thread's memory for the arrays of a block. A kernel never waits, so a
/// thread is inside at most one at a time, whichever launch it serves.
class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { std::free(memory); }

  void *reserve(size_t bytes) {
    if (memory && bytes <= capacity)
      return memory;
    constexpr size_t kAlignment = abi::kCpuScratchAlignment;
    std::free(memory);
    capacity = (bytes / kAlignment + 1) * kAlignment;
    memory = std::aligned_alloc(kAlignment, capacity);
    if (!memory)
      fail(SAREK_ERROR_OUT_OF_MEMORY, "cannot allocate ", bytes,
           " bytes for the shared and local arrays of a block");
    return memory;
  }

private:
  void *memory = nullptr;
  size_t capacity = 0;
};

/// A grid as a sequence of pieces: its rows in x, each cut into equal parts.
class Pieces {
public:
  Pieces(const Kernel &kernel, const SarekDispatch &dispatch, int64_t threads)
      : kernel(kernel), dispatch(dispatch),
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

  void run(int64_t begin, int64_t end) const {
    thread_local Scratch scratch;
    void *memory = scratch.reserve(kernel.scratchBytes);
    IeeeMode mode;
    abi::CpuRange range{};
    std::ranges::copy(dispatch.grid, range.grid);
    std::ranges::copy(dispatch.block, range.block);
    while (begin < end) {
      int64_t row = begin / partsPerRow;
      int64_t first = begin % partsPerRow;
      int64_t parts = std::min(end - begin, partsPerRow - first);
      range.beginX = getStartOfPart(first);
      range.endX = getStartOfPart(first + parts);
      range.y = static_cast<int32_t>(row % dispatch.grid[1]);
      range.z = static_cast<int32_t>(row / dispatch.grid[1]);
      kernel.function(dispatch.slots, &range, memory);
      begin += parts;
    }
  }

private:
  int32_t getStartOfPart(int64_t part) const {
    return static_cast<int32_t>(part * dispatch.grid[0] / partsPerRow);
  }

  const Kernel &kernel;
  const SarekDispatch &dispatch;
  int64_t rows;
  int64_t partsPerRow = 1;
};

} // namespace

/// In the child of a fork, oneTBB's threads are gone and may have left locks.
static bool isForked = false;

/// Starts threads for this launch alone.
static void runWithoutTbb(const Pieces &pieces, int64_t threads) {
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
  for (std::future<void> &helper : helpers)
    helper.get();
}

int Scheduler::getDefaultThreads() { return tbb::info::default_concurrency(); }

Scheduler::Scheduler(int threads) : threads(threads), arena(threads) {
  pthread_atfork(nullptr, nullptr, [] { isForked = true; });
  if (threads > getDefaultThreads())
    oversubscription.emplace(tbb::global_control::max_allowed_parallelism,
                             threads);
}

void Scheduler::run(const Kernel &kernel, const SarekDispatch &dispatch) {
  Pieces pieces(kernel, dispatch, threads);
  if (threads == 1 || pieces.size() == 1) {
    pieces.run(0, pieces.size());
    return;
  }
  if (isForked)
    return runWithoutTbb(pieces, threads);
  using Range = tbb::blocked_range<int64_t>;
  arena.execute([&] {
    // Isolated: a launch from a task that the application cancels still runs
    // every block.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(
        Range(0, pieces.size()),
        [&](const Range &range) { pieces.run(range.begin(), range.end()); },
        context);
  });
}

} // namespace sarek::runtime::cpu
