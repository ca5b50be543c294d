// The pass that fuses the launches of pipelines.

#ifndef SAREK_FUSION_PASSES_TD
#define SAREK_FUSION_PASSES_TD

include "sarek/Dialect/Statistic.td"

def FusePass : Pass<"sarek-fuse", "::mlir::ModuleOp"> {
  let summary = "Merge the launches of pipelines where that is legal and pays";
  let description = [{
    Adds a kernel for each group of launches that can run as one, and launches
    that kernel in their place. Some conditions, such as that two arguments do not
    overlap, are only known when the pipeline is called. The host tests those, and
    runs the original launches if a test fails. Remarks say what was fused, and
    why a launch was not fused with the one that reads its result.
    [fusion.md](fusion.md) gives the rules.
  }];
  let options = [Option<"remarks", "remarks", "bool", "true",
                        "Say what was fused, and why the rest was not">];
  let dependentDialects = ["::sarek::SarekDialect"];
  let statistics = [
    Sarek_Statistic<"fusedLaunches", "fused-launches", "Launches fused">];
}

#endif // SAREK_FUSION_PASSES_TD
