// The pass from upstream's gpu dialect to the sarek dialect.

#ifndef SAREK_IMPORT_PASSES_TD
#define SAREK_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertGpuToSarekPass : Pass<"convert-gpu-to-sarek", "::mlir::ModuleOp"> {
  let summary = "Take kernels and launches of the gpu dialect";
  let description = [{
    Each kernel of a `gpu.module`, and each `gpu.launch`, becomes a
    `sarek.kernel`. A function that does nothing but launch becomes a
    `sarek.pipeline` of the same name; in any other, each run of launches becomes
    the call of a pipeline. docs/embedding.md lists the ops that are taken.

    ```mlir
    gpu.module @m {                              sarek.kernel @k(...) {
      gpu.func @k(...) kernel {                    %t = sarek.thread_id x
        %t = gpu.thread_id x              =>     }
      }                                          sarek.pipeline @f(...) {
    }                                              sarek.launch @k ...
    func.func @f(...) { gpu.launch_func @m::@k } }
    ```
  }];
}

#endif // SAREK_IMPORT_PASSES_TD
