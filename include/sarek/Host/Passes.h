// The pass that lets host code run pipelines.

#ifndef SAREK_HOST_PASSES_H
#define SAREK_HOST_PASSES_H

#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Host/Passes.h.inc"

} // namespace sarek

#endif // SAREK_HOST_PASSES_H
