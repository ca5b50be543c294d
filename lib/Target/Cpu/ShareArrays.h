// Keeps a block's saved values and tiles in few arrays, which stay in the
// cache.

#ifndef SAREK_LIB_TARGET_CPU_SHAREARRAYS_H
#define SAREK_LIB_TARGET_CPU_SHAREARRAYS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// The first and the last position at which an array is in use.
using Lifetime = std::pair<size_t, size_t>;

/// Merges those of `arrays` that have one type, and are not in use together.
void shareArrays(ArrayRef<SharedOp> arrays, ArrayRef<Lifetime> lifetimes);

/// This one takes an array to be in use during all of a loop that uses it.
void shareArrays(KernelOp kernel, ArrayRef<SharedOp> arrays);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_SHAREARRAYS_H
