// The passes that lower kernels for CUDA.

include "mlir/Pass/PassBase.td"

def ConvertSarekToNVVMPass
    : Pass<"convert-sarek-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower a `gpu.module` of kernels to the NVVM dialect";
  let description = [{
    Buffers become bare pointers. Nothing calls CUDA's device library.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect"];
}
