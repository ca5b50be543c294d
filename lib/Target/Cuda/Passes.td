// The passes that lower kernels for CUDA.

include "mlir/Pass/PassBase.td"

def ConvertSarekToNVVMPass
    : Pass<"convert-sarek-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower a `gpu.module` of kernels to the NVVM dialect";
  let description = [{
    Each buffer becomes a plain pointer, and each shared array a global in shared
    memory. The result calls nothing in CUDA's device library, so it needs no
    linking.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect"];
}
