// The passes that lower kernels for the CPU.

include "sarek/Dialect/Statistic.td"

def SplitAtBarriersPass : Pass<"sarek-split-at-barriers", "::sarek::KernelOp"> {
  let summary = "CPU: turn the code between barriers into loops over threads";
  let description = [{
    Afterwards the kernel's body runs once for a whole block, and each
    `sarek.threads` in it is a loop over the block's threads. A value that is the
    same in all threads is computed once, outside those loops. A value that
    differs between threads and is used after a barrier is computed again if that
    is cheap. Otherwise it is kept in an array, with an element for each thread.
    If all the work of a loop is under the condition `thread_id x < n`, the loop
    stops at `n`. The ops of tiles stay outside the loops.
  }];
  let dependentDialects = ["::sarek::SarekDialect"];
}

def ConvertSarekToVectorPass
    : Pass<"convert-sarek-to-vector", "::mlir::ModuleOp"> {
  let summary = "CPU: run threads as SIMD lanes";
  let description = [{
    Each kernel that has been split at its barriers becomes a `func.func` that
    runs a range of blocks. Threads that are neighbours in x become the lanes of a
    vector, and up to eight vectors run together. A value stays a scalar if it is
    the same in all lanes, or grows by a constant from each lane to the next. A
    branch or loop on which the lanes may disagree runs under a mask, and has a
    second copy without masks for when all lanes are active. A loop over threads
    stays scalar if gathers would take most of its time.
  }];
  let options = [
    Option<"isa", "isa", "std::string", [{"avx2"}],
           "The vector instructions: avx512, avx2, neon, sse or none">,
    Option<"remarks", "remarks", "bool", "false",
           "Say how each loop over threads is run">];
  let dependentDialects = ["::mlir::func::FuncDialect",
                           "::mlir::vector::VectorDialect",
                           "::mlir::LLVM::LLVMDialect"];
  let statistics = [
    Sarek_Statistic<"simdLoops", "simd-loops",
                    "Loops over threads vectorized">,
    Sarek_Statistic<"scalarLoops", "scalar-loops",
                    "Loops over threads left scalar">];
}

def LowerCpuTilesPass : Pass<"sarek-lower-cpu-tiles", "::mlir::ModuleOp"> {
  let summary = "CPU: turn the ops of tiles into loops over vectors";
  let description = [{
    It runs after `convert-sarek-to-vector`, and each op then runs once for a
    block. A tile lies in an array of scratch memory, with its rows padded to whole
    vectors. A read packs a tile into that array: by vectors if the view's rows are
    dense, by squares that are transposed in registers if its columns are, and
    otherwise element by element. A chain of maps becomes one loop. A product keeps
    a patch of its total in registers, and meanwhile prefetches what the block
    accesses next. Factors of fewer than 32 bits are converted to `f32` first.
    Where a tile passes the edge of the view that it is written to, its rows
    there are not computed, nor are a product's columns or its terms of zero.
  }];
  let options = [
    Option<"isa", "isa", "std::string", [{"avx2"}],
           "The vector instructions: avx512, avx2, neon, sse or none">,
    Option<"fma", "fma", "bool", "true",
           "Whether the CPU multiplies and adds in one instruction">];
  let dependentDialects = ["::mlir::vector::VectorDialect",
                           "::sarek::SarekDialect"];
}

def ConvertSarekToCpuLLVMPass
    : Pass<"convert-sarek-to-cpu-llvm", "::mlir::ModuleOp"> {
  let summary = "CPU: lower vectorized kernels to the LLVM dialect";
  let description = [{
    A kernel `k` gets the entry point `sarek_k`, which takes three pointers: to
    the kernel's arguments, to the range of blocks to run, and to scratch memory
    for a block's arrays.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect"];
}
