// Steers around the bugs of PoCL 3 that docs/opencl.md describes.

#ifndef SAREK_TARGET_OPENCL_POCLBUGS_H
#define SAREK_TARGET_OPENCL_POCLBUGS_H

#include "sarek/Dialect/Ops.h"

namespace sarek::opencl {

/// A block's first thread may decide a branch for all, if it is open which
/// barrier comes next. So each choice between barriers gets a stretch of its
/// own, and paths rejoin at one.
void isolateChoicesOfBarriers(KernelOp kernel);

/// Defines two statements, which are nothing to other drivers.
constexpr const char *kPoclMacros = R"(#ifdef POCL_DEVICE_ADDRESS_BITS
#define KEEP_SCALAR __asm__ volatile("")
#define KEEP_PER_THREAD(x) __asm__ volatile("" : "+m"(x))
#else
#define KEEP_SCALAR
#define KEEP_PER_THREAD(x)
#endif)";

/// The ops that are miscompiled when threads run as SIMD lanes.
DenseSet<Operation *> findOpsToKeepScalar(KernelOp kernel);

/// The results and local arrays that may differ between threads only through
/// the path that each took. One copy of them would be kept across a barrier.
DenseSet<Value> findValuesToKeepPerThread(KernelOp kernel);

} // namespace sarek::opencl

#endif // SAREK_TARGET_OPENCL_POCLBUGS_H
