// The pass that fuses the launches of pipelines.

#ifndef SAREK_FUSION_PASSES_TD
#define SAREK_FUSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def FusePass : Pass<"sarek-fuse", "::mlir::ModuleOp"> {
  let summary = "Merge the launches of pipelines where that is legal and pays";
  let description = [{
    Adds a kernel for each group of launches. What only a call can show, such as
    that two arguments do not overlap, is tested on the host, with the launches
    as they were written to fall back on:

    ```mlir
    sarek.launch @double (%t, %x)          scf.if disjoint(%out, %x) {
    sarek.launch @plus_one (%out, %t)  =>    sarek.launch @"double+plus_one" (%out, %x)
                                           } else { ... }
    ```

    Remarks say what was fused, and what keeps a producer from its consumer.
  }];
  let options = [Option<"remarks", "remarks", "bool", "true",
                        "Say what was fused, and why the rest was not">];
  let dependentDialects = ["::sarek::SarekDialect"];
}

#endif // SAREK_FUSION_PASSES_TD
