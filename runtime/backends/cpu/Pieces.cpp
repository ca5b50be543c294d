// Calls a kernel for runs of pieces, in a way that can be cancelled.

#include "backends/cpu/Pieces.h"
#include "backends/cpu/Interrupter.h"
#include "core/Cancel.h"
#include "core/Error.h"
#include "sarek-abi/IeeeMode.h"

#include <algorithm>
#include <cstdlib>

namespace sarek::runtime::cpu {

using std::chrono::nanoseconds;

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
} // namespace

Pieces::Pieces(const Kernel &kernel, const SarekDispatch &dispatch, int threads)
    : function(kernel.function), slots(dispatch.slots),
      scratchBytes(kernel.scratchBytes), isCompiled(kernel.code != nullptr),
      mayBeCancelled(hasCancelHandler()) {
  std::ranges::copy(dispatch.grid, grid);
  std::ranges::copy(dispatch.block, block);
  // Whole rows use the cache best, but are only as many as the grid has.
  // Where those are too few to even out the load, cut finely: neighbouring
  // parts that one thread takes are joined again.
  constexpr int64_t kEnoughRowsPerThread = 16, kPartsPerThread = 256;
  constexpr int64_t kMostPieces = 1 << 24;
  int64_t rows = int64_t{grid[1]} * grid[2];
  if (threads > 1 && rows < kEnoughRowsPerThread * threads)
    partsPerRow = std::min<int64_t>(grid[0], kPartsPerThread * threads / rows);
  if (rows > kMostPieces)
    rowsPerPiece = (rows - 1) / kMostPieces + 1;
  count = ((rows - 1) / rowsPerPiece + 1) * partsPerRow;
}

template <typename Body>
void Pieces::forEachRange(Run run, Body body) const {
  abi::CpuRange range{};
  std::ranges::copy(grid, range.grid);
  std::ranges::copy(block, range.block);
  auto getStartOfPart = [&](int64_t part) {
    return static_cast<int32_t>(part * grid[0] / partsPerRow);
  };
  int64_t row = run.begin / partsPerRow * rowsPerPiece;
  range.y = static_cast<int32_t>(row % grid[1]);
  range.z = static_cast<int32_t>(row / grid[1]);
  int64_t first = run.begin % partsPerRow, left = run.size() * rowsPerPiece;
  // The last piece may have fewer rows than the others.
  while (left > 0 && range.z < grid[2] && !isStopped()) {
    int64_t parts = std::min(left, partsPerRow - first);
    range.beginX = first == 0 ? 0 : getStartOfPart(first);
    range.endX = parts == partsPerRow ? grid[0] : getStartOfPart(first + parts);
    body(range);
    left -= parts;
    first = 0;
    if (++range.y == grid[1]) {
      range.y = 0;
      ++range.z;
    }
  }
}

void Pieces::runInSteps(abi::CpuRange step, void *scratch) {
  constexpr int32_t kGrowth = 8, kMostBlocks = 512;
  int32_t end = step.endX;
  do {
    int32_t most = blocksPerStep.load(std::memory_order_relaxed);
    int32_t blocks = std::min(end - step.beginX, most);
    step.endX = step.beginX + blocks;
    nanoseconds start = readCoarseClock();
    function(slots, &step, scratch);
    nanoseconds time = readCoarseClock() - start;
    if (time > kCancelInterval)
      blocksPerStep.store(1, std::memory_order_relaxed);
    else if (blocks == most && most < kMostBlocks &&
             time * kGrowth < kCancelInterval)
      blocksPerStep.store(most * kGrowth, std::memory_order_relaxed);
    step.beginX = step.endX;
  } while (!poll() && step.beginX < end);
}

void Pieces::runOrThrow(Run run, const std::function<void()> &onTick) {
  thread_local Scratch scratch;
  void *memory = scratch.reserve(scratchBytes);
  abi::IeeeMode mode;
  auto runAll = [&] {
    forEachRange(run, [&](const abi::CpuRange &range) {
      function(slots, &range, memory);
    });
  };
  if (!mayBeCancelled)
    return runAll();
  auto mustStop = [&] {
    onTick();
    return poll();
  };
  // Compiled code holds no locks, but a function of the application's may.
  if (!isCompiled || !runInterruptibly(std::ref(runAll), mustStop))
    forEachRange(
        run, [&](const abi::CpuRange &range) { runInSteps(range, memory); });
}

void Pieces::run(Run run, const std::function<void()> &onTick) noexcept {
  try {
    runOrThrow(run, onTick);
  } catch (...) {
    if (!hasFailed.exchange(true))
      failure = std::current_exception();
    stopped = true;
  }
}

bool Pieces::poll() {
  if (!isStopped() && mayBeCancelled && pthread_equal(pthread_self(), caller) &&
      isCancelled(readCoarseClock()))
    stopped = true;
  return isStopped();
}

void Pieces::check() const {
  if (failure)
    std::rethrow_exception(failure);
  if (isStopped())
    failCancelled();
}

} // namespace sarek::runtime::cpu
