// The passes that lower kernels for CUDA.

include "mlir/Pass/PassBase.td"

def RejoinWarpsPass : Pass<"sarek-rejoin-warps", "::sarek::KernelOp"> {
  let summary = "Join a warp again after a loop with an atomic";
  let description = [{
    Threads in such a loop may let the rest of their warp run ahead, and `ptxas`
    then [computes wrong values](backends.md#known-bugs-of-nvidias-compilers).
    The pass puts a warp barrier at the first place after the loop that the whole
    warp reaches, unless the kernel ends there.
  }];
  let dependentDialects = ["::sarek::SarekDialect"];
}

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
