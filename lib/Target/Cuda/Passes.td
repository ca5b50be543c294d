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

def LowerCudaTilesPass : Pass<"sarek-lower-cuda-tiles", "::sarek::KernelOp"> {
  let summary = "Turn tiles into the code of threads, with NVIDIA's tensor cores";
  let description = [{
    This is `--sarek-expand-tiles` with other products. Their factors lie in swizzled
    shared memory, except for a left one that the threads have computed, which stays in
    registers. A loop's factors are loaded several trips ahead, by asynchronous copies
    where the view is aligned to 16 bytes. The plan's `stages` says how many.
  }];
  let options = [
    Option<"sharedLimit", "shared-limit", "int64_t", "49152",
           "The bytes of shared memory that a block may use">,
    Option<"hopper", "hopper", "bool", "false", "Use `wgmma`">,
    Option<"tensorMaps", "tensor-maps", "bool", "false",
           "Use the copy engine, whose tensor maps Sarek's runtime passes">,
    Option<"multiprocessors", "multiprocessors", "int32_t", "0",
           "The device's multiprocessors, if they are known">];
  let dependentDialects = ["::sarek::SarekDialect",
                           "::mlir::vector::VectorDialect"];
}
