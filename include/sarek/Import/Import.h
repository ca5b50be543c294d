// Takes IR of upstream's gpu dialect.

#ifndef SAREK_IMPORT_IMPORT_H
#define SAREK_IMPORT_IMPORT_H

#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Import/Passes.h.inc"

/// Registers the dialects that such IR may hold, beside Sarek's own input.
void registerImportDialects(DialectRegistry &registry);

/// Runs `--convert-gpu-to-sarek`, if `module` has anything for it to do.
LogicalResult importGpuDialect(ModuleOp module);

} // namespace sarek

#endif // SAREK_IMPORT_IMPORT_H
