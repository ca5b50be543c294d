// The ways of reshaping a kernel that may pay on a GPU. A *shape* is a plan
// that joins no threads.

#ifndef SAREK_LIB_OPTIMIZE_GPUSHAPES_H
#define SAREK_LIB_OPTIMIZE_GPUSHAPES_H

#include "Support.h"

namespace sarek {

/// Lists up to three shapes other than the plain one, the likeliest first.
SmallVector<Plan> listGpuShapes(KernelOp kernel, int32_t multiprocessors,
                                int64_t sharedLimit);

/// A copy of `kernel` as it is when its threads are joined.
OwningOpRef<KernelOp> reshapeCopy(KernelOp kernel, const Plan &shape,
                                  int64_t sharedLimit);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_GPUSHAPES_H
