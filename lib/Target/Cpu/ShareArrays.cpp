// Keeps a block's saved values and tiles in few arrays, which stay in the
// cache.

#include "ShareArrays.h"

#include <queue>

namespace sarek {

void shareArrays(KernelOp kernel, ArrayRef<SharedOp> arrays) {
  DenseMap<Operation *, size_t> positions;
  for (auto [position, op] : llvm::enumerate(*kernel.getBody()))
    positions[&op] = position;
  SmallVector<Lifetime> lifetimes;
  for (SharedOp array : arrays) {
    size_t first = positions.size(), last = 0;
    for (Operation *user : array->getUsers()) {
      size_t position =
          positions[kernel.getBody()->findAncestorOpInBlock(*user)];
      first = std::min(first, position);
      last = std::max(last, position);
    }
    lifetimes.emplace_back(first, last);
  }
  shareArrays(arrays, lifetimes);
}

void shareArrays(ArrayRef<SharedOp> arrays, ArrayRef<Lifetime> lifetimes) {
  // The first and last position, and the array's number.
  SmallVector<std::array<size_t, 3>> lives;
  for (auto [number, lifetime] : llvm::enumerate(lifetimes))
    lives.push_back({lifetime.first, lifetime.second, number});
  llvm::sort(lives);

  using Taken = std::pair<size_t, size_t>;
  DenseMap<Type, std::priority_queue<Taken, std::vector<Taken>, std::greater<>>>
      byType;
  for (auto [first, last, number] : lives) {
    SharedOp array = arrays[number];
    auto &taken = byType[array.getType()];
    if (!taken.empty() && taken.top().first < first) {
      number = taken.top().second;
      taken.pop();
      array->replaceAllUsesWith(arrays[number]);
      array.erase();
    }
    taken.emplace(last, number);
  }
}

} // namespace sarek
