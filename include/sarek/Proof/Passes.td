// The pass that proves indices and narrows integers.

#ifndef SAREK_PROOF_PASSES_TD
#define SAREK_PROOF_PASSES_TD

include "sarek/Dialect/Statistic.td"

def ProvePass : Pass<"sarek-prove", "::sarek::KernelOp"> {
  let summary = "Drop the checks that cannot fail, and narrow integers to 32 bits";
  let description = [{
    Bounds each integer of a kernel in core form by interval arithmetic, under the
    conditions of the branches and loops around it. A check that must pass is
    dropped, and so are the fix-ups for a sign that a value cannot have. A 64-bit
    integer is computed in 32 bits if its range fits, or if only its low 32 bits
    are used. The pass knows nothing of a launch. The engine and bundles do the
    same with each launch's sizes and values; see
    [design.md](design.md#proofs).
  }];
  let dependentDialects = ["::sarek::SarekDialect"];
  let statistics = [
    Sarek_Statistic<"provedChecks", "proved-checks", "Checks dropped">];
}

#endif // SAREK_PROOF_PASSES_TD
