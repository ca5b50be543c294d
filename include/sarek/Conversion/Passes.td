// Passes from core form to the `gpu` dialect, on which several targets build.

#ifndef SAREK_CONVERSION_PASSES_TD
#define SAREK_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertSarekToGpuPass : Pass<"convert-sarek-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Move kernels into a `gpu.module`";
  let description = [{
    Each kernel becomes a `gpu.func`. Ids, barriers and shuffles become the
    matching ops of the `gpu` dialect. Memory accesses, votes and fences stay as
    they are, for the conversion to `memref`, NVVM or SPIR-V that follows.
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect"];
}

def ConvertSarekToMemRefPass
    : Pass<"convert-sarek-to-memref", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower what is left in a `gpu.module` to portable dialects";
  let description = [{
    Shared and local arrays become the `workgroup` and `private` buffers of the
    `gpu.func`, and accesses become ops of `memref`. Fences become `llvm.fence`,
    as the `gpu` dialect has no op for them.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // SAREK_CONVERSION_PASSES_TD
