// Steers around the bugs of PoCL 3 that docs/opencl.md describes.

#ifndef SAREK_LIB_TARGET_OPENCL_POCLBUGS_H
#define SAREK_LIB_TARGET_OPENCL_POCLBUGS_H

#include "sarek/Dialect/Ops.h"

namespace sarek::opencl {

/// A copy of the code is compiled for each path through the barriers before it.
/// If there are many, this makes every block pass every barrier, and skip only
/// the code between them.
void boundPathsOfBarriers(KernelOp kernel);

/// A block's first thread may decide a branch for all, if it is open which
/// barrier comes next. So each branch or loop that holds a barrier gets more:
/// around it, and at both ends of its regions.
void isolateChoicesOfBarriers(KernelOp kernel);

/// LLVM moves the barriers that two paths start or end with out of both. To
/// stop that, this block must start and end with something else.
bool mustBeKeptApart(Block &block);

/// Defines statements, which are nothing to other drivers.
constexpr const char *kPoclMacros = R"(#ifdef POCL_DEVICE_ADDRESS_BITS
#define KEEP_APART __asm__ volatile("")
#define KEEP_SCALAR __asm__ volatile("")
#define KEEP_PER_THREAD(x) __asm__ volatile("" : "+m"(x))
#define KEEP_IN_MEMORY(x) if (get_local_size(0) == 0) KEEP_PER_THREAD(x)
#define KEEP_LOOP_WHOLE if (get_local_id(0) > 1024) break
#else
#define KEEP_APART
#define KEEP_SCALAR
#define KEEP_PER_THREAD(x)
#define KEEP_IN_MEMORY(x)
#define KEEP_LOOP_WHOLE
#endif)";

/// PoCL's own rounding functions give garbage for a NaN that its optimizer
/// knows, so Clang's take their place. The suffix is `f` for a float.
constexpr const char *kRoundingMacro = R"(#ifdef POCL_DEVICE_ADDRESS_BITS
#define ROUND(name, suffix, x) __builtin_##name##suffix(x)
#else
#define ROUND(name, suffix, x) name(x)
#endif)";

/// The ops that are miscompiled when threads run as SIMD lanes. A barrier is
/// one, as the values that live across it are stored and loaded again.
DenseSet<Operation *> findOpsToKeepScalar(KernelOp kernel);

/// The loops that must not seem to make the same trips in each thread. PoCL
/// would add barriers to them, and then get the code around them wrong.
DenseSet<Operation *> findLoopsToKeepWhole(KernelOp kernel);

/// The results and local arrays that may differ between threads only through
/// the path that each took. One copy of them would be kept across a barrier.
DenseSet<Value> findValuesToKeepPerThread(KernelOp kernel);

/// The booleans that live across a barrier. Eight of them may be packed into a
/// byte, and then be read back wrongly.
SetVector<Value> findConditionsToKeepInMemory(KernelOp kernel);

} // namespace sarek::opencl

#endif // SAREK_LIB_TARGET_OPENCL_POCLBUGS_H
