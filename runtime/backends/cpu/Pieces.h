// A launch's grid as a sequence of pieces, any run of which a thread can run.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_PIECES_H
#define SAREK_RUNTIME_BACKENDS_CPU_PIECES_H

#include "backends/cpu/Kernel.h"
#include "sarek-runtime/Backend.h"

#include <exception>
#include <functional>
#include <pthread.h>

namespace sarek::runtime::cpu {

/// The pieces from `begin` up to `end`.
struct alignas(8) Run {
  uint32_t begin = 0, end = 0;

  uint32_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
};

/// A row is the blocks that differ only in x. A piece is a part of a row, or
/// one or more whole rows, and pieces are in the order of the blocks.
///
/// The thread that makes it is the launch's caller, which alone may ask the
/// cancel handler. It holds copies of what other threads need, since each
/// pointer that they follow is a cache miss.
class Pieces {
public:
  /// Makes enough pieces to even out the load of `threads` threads.
  Pieces(const Kernel &kernel, const SarekDispatch &dispatch, int threads);

  uint32_t size() const { return count; }
  uint32_t getPiecesPerRow() const { return partsPerRow; }

  /// A failure stops the launch, and is kept for `check`. If the thread can be
  /// interrupted, it calls `onTick` now and then, even in the middle of a
  /// block.
  void run(Run run, const std::function<void()> &onTick) noexcept;

  bool isStopped() const { return stopped.load(std::memory_order_relaxed); }
  /// Returns `isStopped()`. On the caller, it first asks the cancel handler if
  /// that is due.
  bool poll();
  /// Throws if the launch has stopped. No thread may be running pieces.
  void check() const;

private:
  template <typename Body>
  void forEachRange(Run run, Body body) const;
  void runOrThrow(Run run, const std::function<void()> &onTick);
  void runInSteps(abi::CpuRange step, void *scratch);

  abi::CpuKernel function;
  const uint64_t *slots;
  size_t scratchBytes;
  int32_t grid[3], block[3];
  int64_t rowsPerPiece = 1;
  uint32_t partsPerRow = 1, count = 0;
  bool isCompiled, mayBeCancelled;
  std::atomic<bool> stopped = false, hasFailed = false;
  /// How many blocks go in one call of a kernel that cannot be interrupted. It
  /// starts at one, and grows while calls are short.
  std::atomic<int32_t> blocksPerStep = 1;
  pthread_t caller = pthread_self();
  std::exception_ptr failure;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_PIECES_H
