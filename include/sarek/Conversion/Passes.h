// Passes from core form to the `gpu` dialect, and the symbols of kernels.

#ifndef SAREK_CONVERSION_PASSES_H
#define SAREK_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Conversion/Passes.h.inc"

/// The symbol of a kernel in a `gpu.module`: its name, made a C identifier.
std::string getGpuEntry(StringRef kernel);

/// The symbol of a kernel in code that shares its names with a C library. A
/// prefix keeps the two apart.
std::string getPrefixedEntry(StringRef kernel);

/// Drivers limit the length of a symbol, so this keeps `longest` characters of
/// `entry`, and replaces the rest by a hash of the kernel's name.
std::string shortenEntry(StringRef entry, StringRef kernel, size_t longest);

} // namespace sarek

#endif // SAREK_CONVERSION_PASSES_H
