// Orders a long run of independent sums so that they fit in the registers.

#ifndef SAREK_LIB_TARGET_CPU_GROUPCHAINS_H
#define SAREK_LIB_TARGET_CPU_GROUPCHAINS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// A thread that is written for a GPU may advance 64 sums side by side, each a
/// step at a time. If `block` ends by storing more values than `size`, this
/// finishes `size` of them before it starts on the next.
void groupChains(Block &block, size_t size);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_GROUPCHAINS_H
