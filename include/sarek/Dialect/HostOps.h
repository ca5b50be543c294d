// What the host code of a pipeline may do.

#ifndef SAREK_DIALECT_HOSTOPS_H
#define SAREK_DIALECT_HOSTOPS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// Whether `op` may stand in a `sarek.pipeline`, whatever its regions hold.
bool isPipelineOp(Operation *op);

} // namespace sarek

#endif // SAREK_DIALECT_HOSTOPS_H
