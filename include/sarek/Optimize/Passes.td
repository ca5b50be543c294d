// Passes that make a kernel in core form faster, and change none of its bits.

#ifndef SAREK_OPTIMIZE_PASSES_TD
#define SAREK_OPTIMIZE_PASSES_TD

include "sarek/Dialect/Statistic.td"

class OptimizePass<string name> : Pass<name, "::sarek::KernelOp"> {
  let dependentDialects = ["::sarek::SarekDialect",
                           "::mlir::vector::VectorDialect"];
}

def FoldRangesPass : OptimizePass<"sarek-fold-ranges"> {
  let summary = "Drop the guards that the launch proves, and unroll";
  let description = [{
    Works out the range of each integer from the constants, the block's size, and
    the grid's size if the attribute `sarek.grid` gives it. A comparison that
    these ranges decide becomes a constant, and a branch on it is removed. If all
    threads run a loop equally often, the loop gets a counter that is the same in
    all of them, and is unrolled if it is small.
  }];
  let options = [
    Option<"unrollAll", "unroll-all", "bool", "false",
           "Unroll loops without barriers too, as suits a GPU">];
  let statistics = [
    Sarek_Statistic<"decidedBranches", "decided-branches",
                    "Branches decided by the launch">,
    Sarek_Statistic<"unrolledLoops", "unrolled-loops",
                    "Loops unrolled completely">];
}

def SplitEdgesPass : OptimizePass<"sarek-split-edges"> {
  let summary = "Let inner blocks and inner trips run without checks";
  let description = [{
    Applies to bounds checks and to `sarek.from_end`. If an index rises or falls
    steadily with a loop's counter or with the thread's id in x, it lies inside its
    axis wherever its first and last values do. The pass tests those two values
    once, and runs a copy of the code without the op if they pass. A loop is cut
    into its first trips, the trips that pass, and its last trips. Indices that
    come from data are tested together, before the code that uses them. Only code
    without barriers and warp ops is copied.
  }];
  let options = [Option<"branches", "branches", "bool", "false",
                        "Also test indices from data inside counted loops, as "
                        "suits a CPU">];
  let statistics = [
    Sarek_Statistic<"splitLoops", "split-loops",
                    "Loops whose inner trips have no checks">,
    Sarek_Statistic<"splitBlocks", "split-blocks",
                    "Pieces of code that have no checks in inner blocks">];
}

def DropNaNGuardsPass : OptimizePass<"sarek-drop-nan-guards"> {
  let summary = "Leave it to a minimum or maximum to ignore a NaN";
  let description = [{
    `sarek-define-arithmetic` keeps NaNs from reaching `minnumf` and `maxnumf`,
    because upstream folds these ops wrongly for a signalling NaN. The code
    generators get NaNs right by themselves. So this pass removes those guards,
    once all folding is done.
  }];
}

def RankPlansPass : OptimizePass<"sarek-rank-plans"> {
  let summary = "GPU: give the kernel the cost model's plan";
  let description = [{
    A plan says how the work of several threads is joined into one; see
    [tuning.md](tuning.md#plans). The pass estimates the cost of each plan, and
    sets the attribute `sarek.plan` to the cheapest. If the kernel has the
    attribute `sarek.remarks`, a remark lists the plans that the tuner would time.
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
    Joins threads, of one block or of several, as the kernel's `sarek.plan` says.
    An op is repeated only for those of the joined threads in which it may differ,
    so they share loads, shared arrays and barriers. Where the threads may take
    different branches, the code has a separate path for when they all agree. If
    joining blocks makes the grid overshoot, the extra blocks touch no memory. If
    the plan does not fit the kernel, the kernel stays as it is, and a remark says
    why.
  }];
  let options = [
    Option<"sharedLimit", "shared-limit", "int64_t", "48 << 10",
           "The bytes of shared memory that a block may use">];
  let statistics = [
    Sarek_Statistic<"coarsenedKernels", "coarsened-kernels",
                    "Kernels coarsened">];
}

def ForwardAccessesPass : OptimizePass<"sarek-forward-accesses"> {
  let summary = "Drop the loads and stores that tell nothing new";
  let description = [{
    A load is replaced by the value that an earlier load or store of that element
    had. A store is removed if the element already holds its value. A conditional
    store to an element of shared memory that the thread has just read becomes an
    unconditional store, of either the new or the old value.
  }];
  let statistics = [
    Sarek_Statistic<"forwardedLoads", "forwarded-loads",
                    "Loads replaced by a known value">,
    Sarek_Statistic<"droppedStores", "dropped-stores", "Stores dropped">];
}

def PromoteToRegistersPass : OptimizePass<"sarek-keep-own-cells"> {
  let summary = "GPU: read a thread's own shared elements from registers";
  let description = [{
    If each element of a shared array is only ever written by one thread, that
    thread also keeps its elements in a local array, and reads them from there.
    The copy stays valid across barriers, and the code generator can hold it in
    registers.
  }];
}

def DropBarriersPass : OptimizePass<"sarek-drop-barriers"> {
  let summary = "Drop the barriers that order nothing";
  let description = [{
    A barrier is removed if no access between it and the previous barrier can
    conflict with an access between it and the next. Two accesses conflict if they
    may touch the same memory and one of them writes.
  }];
  let statistics = [
    Sarek_Statistic<"droppedBarriers", "dropped-barriers", "Barriers dropped">];
}

def CombineAccessesPass : OptimizePass<"sarek-combine-accesses"> {
  let summary = "GPU: address in 32 bits, and access up to 16 bytes at once";
  let description = [{
    Applies to shared and local arrays, and to arguments with the attribute
    `sarek.small`, which says that a buffer is under 2 GiB. Each index becomes a
    32-bit base plus a constant, so that accesses can share the base. Accesses of
    neighbouring elements become one access of a vector, if they are aligned for
    it.
  }];
  let statistics = [
    Sarek_Statistic<"wideAccesses", "wide-accesses",
                    "Accesses that combine several others">];
}

def StreamStoresPass : OptimizePass<"sarek-stream-stores"> {
  let summary = "CPU: mark the stores that may bypass the cache";
  let description = [{
    Acts only if the kernel's `sarek.plan` has `stream`. It marks a store if the
    kernel never reads the buffer, and each row of the block's threads fills whole
    cache lines with it. The code generator makes a marked store non-temporal.
  }];
}

#endif // SAREK_OPTIMIZE_PASSES_TD
