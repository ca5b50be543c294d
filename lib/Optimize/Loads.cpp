// A summary of a kernel's loads, by which plans are chosen.

#include "Loads.h"

namespace sarek {

Loads::Loads(KernelOp kernel) {
  Ranges ranges(kernel);
  IndexAnalysis indices(ranges);
  Uniformity uniformity(kernel);
  forEachUsualOp(kernel, ranges, [&](Operation *op, double weight) {
    if (isLoop(op))
      carried = std::max<int64_t>(carried, op->getNumResults());
    auto load = dyn_cast<LoadOp>(op);
    if (!load || !isa<BlockArgument>(load.getBuffer()))
      return;
    all += weight;
    if (auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
        loop && walksRow(load, loop, indices, uniformity))
      walked += weight;
    Variation index = uniformity.get(load.getIndex());
    gathers |= std::abs(index.stride.value_or(INT32_MAX)) > getAccessUnit(op);
    if ((index.ids & (kThreadX | kThreadY | kBlockY)) == kThreadX)
      sharedByRows += weight;
  });
}

int32_t floorToPower(int64_t value, int64_t least, int64_t most) {
  return static_cast<int32_t>(
      llvm::bit_floor<uint64_t>(std::max(least, std::min(value, most))));
}

int32_t fitPower(int64_t extent, int64_t least, int64_t most) {
  int32_t size = floorToPower(most, least, most);
  while (size > least &&
         8 * llvm::alignTo(extent, size) > 9 * llvm::alignTo(extent, least))
    size /= 2;
  return size;
}

} // namespace sarek
