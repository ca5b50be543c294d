// Works around NVIDIA's assembler wrongly taking a warp to be together.

#ifndef SAREK_CONVERSION_REJOINWARPS_H
#define SAREK_CONVERSION_REJOINWARPS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// Puts a warp barrier after each loop with an atomic that may split a warp.
/// Threads in such a loop may let the rest of their warp run ahead. ptxas
/// forgets that, and has each part update the registers that the warp shares.
void rejoinWarps(KernelOp kernel);

} // namespace sarek

#endif // SAREK_CONVERSION_REJOINWARPS_H
