// Lowers the number ops that core form lacks.

#ifndef SAREK_LIB_TRANSFORMS_NUMBERS_H
#define SAREK_LIB_TRANSFORMS_NUMBERS_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// Builds the results of generic arithmetic on a concrete type, or of an op of
/// `math` or `arith` that core form lacks. Returns nothing for any other op.
std::optional<Values> lowerNumberOp(Emitter &b, Operation *op);

} // namespace sarek

#endif // SAREK_LIB_TRANSFORMS_NUMBERS_H
