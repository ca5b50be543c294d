// A vector as a list of scalars, in row-major order.

#ifndef SAREK_LIB_IMPORT_LANES_H
#define SAREK_LIB_IMPORT_LANES_H

#include "Steps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace sarek::import {

using Position = SmallVector<int64_t>;

/// Empty for a scalar.
ArrayRef<int64_t> getShape(Type type);

/// All positions in `shape`, in row-major order.
SmallVector<Position> getPositions(ArrayRef<int64_t> shape);

/// The element of a vector at `position`; a scalar is its own.
Value getLane(Emitter &b, Value value, ArrayRef<int64_t> position);

/// A value of `type`, a vector or a scalar, from its elements.
Value packLanes(Emitter &b, Type type, ValueRange lanes);

/// Rewrites a load, store, gather, scatter or transfer of a vector.
Replacement scalarizeAccess(Emitter &b, Operation *op);

} // namespace sarek::import

#endif // SAREK_LIB_IMPORT_LANES_H
