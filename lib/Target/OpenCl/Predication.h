// Bounds the paths through a kernel's barriers, for each of which PoCL compiles
// a copy of the code that follows.

#ifndef SAREK_TARGET_OPENCL_PREDICATION_H
#define SAREK_TARGET_OPENCL_PREDICATION_H

#include "sarek/Dialect/Ops.h"

namespace sarek::opencl {

/// If there are many paths, makes every block pass every barrier, and skip only
/// the code between them.
void boundPathsOfBarriers(KernelOp kernel);

} // namespace sarek::opencl

#endif // SAREK_TARGET_OPENCL_PREDICATION_H
