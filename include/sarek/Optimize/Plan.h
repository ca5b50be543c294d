// The choices by which the variants of a kernel differ. All give the same bits.

#ifndef SAREK_OPTIMIZE_PLAN_H
#define SAREK_OPTIMIZE_PLAN_H

#include "llvm/Support/Error.h"

#include <array>
#include <string>

namespace sarek {

/// Every number but `stages` is a power of two. A device ignores the fields of
/// other kinds of devices, and a kernel those that do not fit it.
struct Plan {
  /// The threads of the whole grid form new blocks of this size, if it is not
  /// zero.
  std::array<int32_t, 2> regroup{0, 0};
  /// A block does the work of this many in turn, and gathers their atomics.
  int32_t gather = 1;
  /// This many trips of a loop share one run of the loop inside it.
  int32_t jam = 1;
  /// The loads of this many trips go through shared memory together.
  int32_t tile = 1;
  /// GPU: innermost loops make this many trips at a time.
  int32_t unroll = 1;
  /// A thread does its work in this many blocks, in x and y.
  std::array<int32_t, 2> blocks{1, 1};
  /// A thread does the work of this many, spread evenly over the block.
  std::array<int32_t, 2> threads{1, 1};
  /// A thread does the work of this many neighbours. As many blocks stand side
  /// by side, so that the dispatched block keeps its size.
  std::array<int32_t, 2> neighbours{1, 1};
  /// CPU: the vectors of threads that run together; zero leaves it to the cost
  /// model.
  int32_t vectors = 0;
  /// CUDA: the trips of a loop whose tiles are in shared memory at once; zero
  /// leaves it to the compiler.
  int32_t stages = 0;
  /// Blocks with tile products start column by column, in bands of this many
  /// rows of the grid; zero leaves it to the compiler.
  int32_t band = 0;
  /// CPU: threads run one by one, unless they use warp ops.
  bool scalar = false;
  /// CPU: each block runs as one thread, and blocks are the SIMD lanes.
  bool serial = false;
  /// CPU: results bypass the cache.
  bool stream = false;

  /// The threads whose work one thread does.
  int32_t getCopies() const {
    return blocks[0] * blocks[1] * threads[0] * threads[1] * getSides();
  }
  /// The blocks that stand side by side.
  int32_t getSides() const { return neighbours[0] * neighbours[1]; }
  /// The blocks whose work one dispatched block does, on axis 0 or 1.
  int32_t getMergedBlocks(size_t axis) const {
    return blocks[axis] * neighbours[axis];
  }

  /// Gives text such as "blocks=4x2+neighbours=4", "vectors=4+stream" or
  /// "plain".
  std::string str() const;
  static llvm::Expected<Plan> parse(llvm::StringRef text);

  bool operator==(const Plan &) const = default;
};

} // namespace sarek

#endif // SAREK_OPTIMIZE_PLAN_H
