// Passes from core form to the `gpu` dialect, on which several targets build.

#ifndef SAREK_CONVERSION_PASSES_TD
#define SAREK_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertSarekToGpuPass : Pass<"convert-sarek-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Move kernels into a `gpu.module`";
  let description = [{
    Kernels become `gpu.func`, and ids, barriers and shuffles their `gpu` twins.
    Memory accesses, votes and fences are left for the next conversion.
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect"];
}

def ConvertSarekToMemRefPass
    : Pass<"convert-sarek-to-memref", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower what is left in a `gpu.module` to portable dialects";
  let description = [{
    Arrays become attributions, and accesses use `memref`. Fences, for which the
    `gpu` dialect has no op, become `llvm.fence`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // SAREK_CONVERSION_PASSES_TD
