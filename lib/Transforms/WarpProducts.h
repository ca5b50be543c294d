// Builds `sarek.warp_matmul` from the arithmetic of single lanes.

#ifndef SAREK_LIB_TRANSFORMS_WARPPRODUCTS_H
#define SAREK_LIB_TRANSFORMS_WARPPRODUCTS_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// The lanes read each other's factors by shuffles.
Values multiplyByShuffles(Emitter &b, WarpMatmulOp op, Value lane);

/// How many cells each of a block's `threads` needs for `multiplyInMemory`.
int64_t countProductCells(Type sum, int32_t threads);

/// The lanes pass their factors through `cells`, a shared array of the total's
/// type. That takes two or four barriers of the warp, where emulated shuffles
/// would take dozens.
Values multiplyInMemory(Emitter &b, WarpMatmulOp op, Value cells,
                        int32_t threads);

} // namespace sarek

#endif // SAREK_LIB_TRANSFORMS_WARPPRODUCTS_H
