// The passes that lower kernels for the CPU.

include "mlir/Pass/PassBase.td"

def SplitAtBarriersPass : Pass<"sarek-split-at-barriers", "::sarek::KernelOp"> {
  let summary = "CPU: turn the code between barriers into loops over threads";
  let description = [{
    The kernel's body then runs once for a block. Uniform values are computed
    once. A varying value that lives across a barrier is computed again if that
    is cheap, and otherwise kept in an array with an entry for each thread. A
    loop whose work is all under `thread_id x < n` stops at `n`.

    ```mlir
    first                 sarek.threads { first }
    sarek.barrier    =>   sarek.threads { second }
    second
    ```
  }];
  let dependentDialects = ["::sarek::SarekDialect"];
}

def ConvertSarekToVectorPass
    : Pass<"convert-sarek-to-vector", "::mlir::ModuleOp"> {
  let summary = "CPU: run threads as SIMD lanes";
  let description = [{
    Each kernel that has been split at its barriers becomes a `func.func` that
    runs a range of blocks. Neighbouring threads in x become the lanes of a
    vector, and up to eight vectors run together. Values that are uniform, or
    strided in x, stay scalars. Divergent branches and loops run under masks,
    with an unmasked copy for when all lanes are active. A loop over threads
    stays scalar where gathers would dominate.
  }];
  let options = [
    Option<"isa", "isa", "std::string", [{"avx2"}],
           "The vector instructions: avx512, avx2, neon, sse or none">,
    Option<"remarks", "remarks", "bool", "false",
           "Say how each loop over threads is run">];
  let dependentDialects = ["::mlir::func::FuncDialect",
                           "::mlir::vector::VectorDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

def ConvertSarekToCpuLLVMPass
    : Pass<"convert-sarek-to-cpu-llvm", "::mlir::ModuleOp"> {
  let summary = "CPU: lower vectorized kernels to the LLVM dialect";
  let description = [{
    A kernel `k` gets the entry point `sarek_k`, which takes the argument slots,
    the range of blocks, and scratch memory for the block's arrays.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect"];
}
