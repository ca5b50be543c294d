// Removes what only kernels can use from a module.

#ifndef SAREK_TRANSFORMS_HELPERS_H
#define SAREK_TRANSFORMS_HELPERS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// Erases each `sarek.func` and `sarek.const`, and each `func.func` that needs
/// the dialect or calls one that does. No kernel may still use them.
void eraseHelpers(ModuleOp module);

} // namespace sarek

#endif // SAREK_TRANSFORMS_HELPERS_H
