// The pass from upstream's gpu dialect to the sarek dialect.

#ifndef SAREK_IMPORT_PASSES_TD
#define SAREK_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertGpuToSarekPass : Pass<"convert-gpu-to-sarek", "::mlir::ModuleOp"> {
  let summary = "Take kernels and launches of the gpu dialect";
  let description = [{
    Each kernel of a `gpu.module`, and the body of each `gpu.launch`, becomes a
    `sarek.kernel`. A function that does nothing but launch kernels becomes a
    `sarek.pipeline` of the same name. In any other function, each sequence of
    launches moves into a pipeline, which the function calls.
    [embedding.md](embedding.md) lists the ops that the pass accepts.
  }];
}

#endif // SAREK_IMPORT_PASSES_TD
