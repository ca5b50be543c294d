// Keeps a block's saved values in few arrays, so that they stay in the cache.

#ifndef SAREK_LIB_TARGET_CPU_SHAREARRAYS_H
#define SAREK_LIB_TARGET_CPU_SHAREARRAYS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// Merges those of `arrays` that have one type, and are not in use together.
void shareArrays(KernelOp kernel, ArrayRef<SharedOp> arrays);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_SHAREARRAYS_H
