// Passes that make a kernel in core form faster, and change none of its bits.

#ifndef SAREK_OPTIMIZE_PASSES_TD
#define SAREK_OPTIMIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

class OptimizePass<string name> : Pass<name, "::sarek::KernelOp"> {
  let dependentDialects = ["::sarek::SarekDialect",
                           "::mlir::vector::VectorDialect"];
}

def FoldRangesPass : OptimizePass<"sarek-fold-ranges"> {
  let summary = "Drop the guards that the launch proves, and unroll";
  let description = [{
    Finds the range of each integer from the block, the `sarek.grid` and the
    constants. A comparison that the ranges decide becomes a constant, and its
    branch goes. A loop that all threads run equally often gets a uniform
    counter, and is unrolled if it is small.

    ```mlir
    // block [256, 1, 1], sarek.grid = array<i32: 4, 1, 1>
    if global_id x < 1024 { work }    =>    work
    ```
  }];
  let options = [
    Option<"unrollAll", "unroll-all", "bool", "false",
           "Unroll loops without barriers too, as suits a GPU">];
}

def DropNaNGuardsPass : OptimizePass<"sarek-drop-nan-guards"> {
  let summary = "Leave it to a minimum or maximum to ignore a NaN";
  let description = [{
    `sarek-define-arithmetic` keeps NaNs from `minnumf` and `maxnumf`, as
    upstream folds them wrongly for a signalling one. The code generators need
    no such guard, so it goes once all constants are found.

    ```mlir
    maxnumf(isnan(a) ? b : a, isnan(b) ? a : b)    =>    maxnumf(a, b)
    ```
  }];
}

def RankPlansPass : OptimizePass<"sarek-rank-plans"> {
  let summary = "GPU: give the kernel the cost model's plan";
  let description = [{
    Sets `sarek.plan`. A remark names the plans that a tuner would time.
  }];
  let options = [
    Option<"multiprocessors", "multiprocessors", "int32_t", "0",
           "Of the device, if known">,
    Option<"sharedLimit", "shared-limit", "int64_t", "48 << 10",
           "The bytes of shared memory that a block may use">];
}

def CoarsenPass : OptimizePass<"sarek-coarsen"> {
  let summary = "GPU: let one thread do the work of several";
  let description = [{
    Follows the kernel's `sarek.plan`. Each op is repeated only for the threads
    that disagree on it, so they share loads, shared tiles and barriers. Where
    they may branch apart, one path is for when all agree. Blocks past the end of
    the grid touch no memory. A plan that does not fit is left, with a remark.

    ```mlir
    // sarek.plan = "blocks=2"
    v = a[thread]                     v = a[thread]
    out[global] = v           =>      out[512 * block + thread] = v
                                      out[512 * block + thread + 256] = v
    ```
  }];
  let options = [
    Option<"sharedLimit", "shared-limit", "int64_t", "48 << 10",
           "The bytes of shared memory that a block may use">];
}

def ForwardAccessesPass : OptimizePass<"sarek-forward-accesses"> {
  let summary = "Drop the loads and stores that tell nothing new";
  let description = [{
    A load takes the value that an earlier access had. A store of what memory
    holds already goes. A conditional store to shared memory that the thread has
    just read becomes a plain store of a selected value.

    ```mlir
    v = s[i]                     v = s[i]
    if c { s[i] = w }     =>     s[i] = select c, w, v
    ```
  }];
}

def KeepOwnCellsPass : OptimizePass<"sarek-keep-own-cells"> {
  let summary = "GPU: read a thread's own shared elements from registers";
  let description = [{
    Where each element of a shared array is only ever written by one thread,
    that thread keeps a copy, which barriers do not invalidate.

    ```mlir
    s[t] = v                s[t] = v
    sarek.barrier     =>    sarek.barrier
    w = s[t] + s[u]         w = v + s[u]
    ```
  }];
}

def DropBarriersPass : OptimizePass<"sarek-drop-barriers"> {
  let summary = "Drop the barriers that order nothing";
  let description = [{
    A barrier goes if no access since the barrier before it can conflict with
    one before the next.
  }];
}

def CombineAccessesPass : OptimizePass<"sarek-combine-accesses"> {
  let summary = "GPU: address in 32 bits, and access up to 16 bytes at once";
  let description = [{
    In arrays and `sarek.small` buffers, an index becomes a 32-bit base, which
    accesses share, plus a constant. Aligned neighbours become one vector access.

    ```mlir
    x = a[4 * t]
    y = a[4 * t + 1]      =>      x, y = a[4 * t] : vector<2xf32>
    ```
  }];
}

def StreamStoresPass : OptimizePass<"sarek-stream-stores"> {
  let summary = "CPU: mark the stores that may bypass the cache";
  let description = [{
    If the kernel's `sarek.plan` has `stream`, marks each store by which a row of
    threads fills whole cache lines of a buffer that the kernel never reads.
  }];
}

#endif // SAREK_OPTIMIZE_PASSES_TD
