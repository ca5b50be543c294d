// Helps code generators with core form's wide loads and stores.

#ifndef SAREK_DIALECT_WIDEACCESS_H
#define SAREK_DIALECT_WIDEACCESS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// The type of the value that a load, store or atomic moves.
Type getAccessedType(Operation *access);

/// The number of values in `type`, which is one unless it is a vector.
int64_t countLanes(Type type);

/// Leaves `vector.from_elements` as the only op that builds a vector, and
/// `vector.extract` as the only one that takes it apart.
void simplifyWideValues(Operation *root);

/// Replaces a wide load or store by one for each value.
void splitWideAccess(Operation *access);

} // namespace sarek

#endif // SAREK_DIALECT_WIDEACCESS_H
