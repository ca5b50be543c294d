// Skips the threads that have nothing to do.

#ifndef SAREK_LIB_TARGET_CPU_THREADRANGE_H
#define SAREK_LIB_TARGET_CPU_THREADRANGE_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// If all that `threads` does is under a comparison of the x id with a uniform
/// value, limits its range to the threads that pass.
void narrowThreadRange(ThreadsOp threads);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_THREADRANGE_H
