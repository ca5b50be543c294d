// Passes from core form to upstream dialects.

#ifndef SAREK_CONVERSION_PASSES_H
#define SAREK_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Conversion/Passes.h.inc"

/// The symbol of a kernel in GPU code: its name, made a C identifier.
std::string getGpuEntry(StringRef kernel);

/// The symbol in CPU code, with a prefix that keeps it apart from the C
/// library.
std::string getCpuEntry(StringRef kernel);

/// The scratch memory that a vectorized kernel needs for its arrays.
int64_t getScratchBytes(Operation *function);

} // namespace sarek

#endif // SAREK_CONVERSION_PASSES_H
