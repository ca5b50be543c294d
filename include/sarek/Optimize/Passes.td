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
    all of them, and is unrolled if it is small. So does a loop over a window
    that is cut off at the edges, with a guard in each trip. A division, a remainder or a clamp
    goes if the ranges show what it gives, as in `(32 * y + x) % 32` for an `x`
    below 32.
  }];
  let options = [
    Option<"unrollAll", "unroll-all", "bool", "false",
           "Unroll loops without barriers too, as suits a GPU">,
    Option<"unrollShort", "unroll-short", "bool", "false",
           "In a specialized kernel, unroll loops of very few trips, as suits a CPU">];
  let statistics = [
    Sarek_Statistic<"decidedBranches", "decided-branches",
                    "Branches decided by the launch">,
    Sarek_Statistic<"unrolledLoops", "unrolled-loops",
                    "Loops unrolled completely">];
}

def SimplifyIndicesPass : OptimizePass<"sarek-simplify-indices"> {
  let summary = "Simplify each index by the guards around its access";
  let description = [{
    Under `if t > 0`, the index `max(t - 1, 0)` becomes `t - 1`. An index that
    joins the digits of a number again, as `i / w * w + i % w` does, becomes that
    number. Either way, neighbouring threads are then seen to touch neighbouring
    elements.
  }];
}

def KeepInRegistersPass : OptimizePass<"sarek-keep-in-registers"> {
  let summary = "Keep a sum in a register while its loop runs";
  let description = [{
    If a loop reads and writes one element in each trip, and nothing else in the
    loop may touch that element, the loop carries its value, and stores it once at
    the end.
  }];
  let options = [Option<"localArrays", "local-arrays", "bool", "false",
                        "Also turn local arrays whose indices are all constant "
                        "into values, as suits a CPU">];
  let statistics = [
    Sarek_Statistic<"keptSums", "kept-sums", "Elements kept in registers">];
}

def RegroupPass : OptimizePass<"sarek-regroup"> {
  let summary = "Form new blocks along the digits of the ids";
  let description = [{
    A kernel that takes an id apart by `/` and `%` has more axes than its launch
    shows. The pass makes the digit along which most accesses are contiguous the
    new x, and the digit along which most loads are shared the new y. If the
    kernel's `sarek.plan` has `regroup`, its grid is known, and its threads use no
    shared memory, barriers or warp ops, it does so for the whole grid. Otherwise,
    for SIMD lanes, it folds a block that is one row into several.
  }];
  let options = [Option<"lanes", "lanes", "int32_t", "0",
                        "The lanes of a CPU's vector; zero for a GPU">];
}

def SerializeBlocksPass : OptimizePass<"sarek-serialize-blocks"> {
  let summary = "CPU: make each small block one thread";
  let description = [{
    Acts if the kernel's `sarek.plan` has `serial`, on blocks of up to 32 threads
    and 4 KiB of shared memory. One thread does the work of the whole block, with
    its loops unrolled and its arrays in values. Neighbouring blocks then are the
    SIMD lanes, which suits blocks that walk their tile in another way than along
    its rows.
  }];
  let options = [Option<"lanes", "lanes", "int32_t", "8",
                        "The lanes of a vector">];
}

def FlattenBranchesPass : OptimizePass<"sarek-flatten-branches"> {
  let summary = "Turn short branches around loads into selects";
  let description = [{
    Applies in a specialized kernel, to a branch on the ids that only loads and
    computes, as the guard of a convolution's tap does. A load that lies inside its
    array in every thread leaves the branch, so joined threads can share it. Any
    other load keeps a branch of its own.
  }];
}

def AlignCountersPass : OptimizePass<"sarek-align-counters"> {
  let summary = "Give a loop that starts at the thread's id a uniform counter";
  let description = [{
    Applies in a specialized kernel, to a long loop of which one bound rises by one
    from each thread to the next. The trips that all threads of a row make become a
    loop of their own, whose counter is the same in all of them.
  }];
}

def StageRowsPass : OptimizePass<"sarek-stage-rows"> {
  let summary = "Read a row once that an outer loop reads again and again";
  let description = [{
    Applies in a specialized kernel. Each thread copies its row into a local array
    before the outer loop. A GPU keeps that in registers, and the lanes of a CPU's
    vector find their elements side by side in it.
  }];
  let options = [
    Option<"simd", "simd", "bool", "false", "Threads become SIMD lanes">];
}

def JamLoopsPass : OptimizePass<"sarek-jam-loops"> {
  let summary = "Run the inner loops of several outer trips as one";
  let description = [{
    Acts if the kernel's `sarek.plan` has `jam`. The inner loop must only compute,
    from the outer counter and from memory that the outer loop does not change. Its
    copies then share their loads, and each sum keeps its order.
  }];
}

def TileLoopsPass : OptimizePass<"sarek-tile-loops"> {
  let summary = "Send the loads of a loop through shared memory";
  let description = [{
    Acts if the kernel's `sarek.plan` has `tile`, on a loop that all threads run
    equally often. A load gets a tile if a row or a column of threads shares it, or
    if each thread walks a row with it. The block fills the tiles for some trips
    with contiguous loads, and then makes those trips. On a CPU, the tiles are packed
    copies that stay in the cache.
  }];
  let options = [
    Option<"sharedLimit", "shared-limit", "int64_t", "48 << 10",
           "The bytes of shared memory that a block may use">,
    Option<"simd", "simd", "bool", "false", "Threads become SIMD lanes">];
}

def GatherAtomicsPass : OptimizePass<"sarek-gather-atomics"> {
  let summary = "Gather the integer atomics of many blocks in shared memory";
  let description = [{
    Acts if the kernel's `sarek.plan` has `gather`, and its grid is known. It applies
    to an array of up to 32 KiB that the kernel only updates, by one kind of
    atomic, without using the old values. One dispatched block runs many blocks in
    turn on a copy, and then updates the array once.
  }];
  let options = [
    Option<"sharedLimit", "shared-limit", "int64_t", "48 << 10",
           "The bytes of shared memory that a block may use">,
    Option<"simd", "simd", "bool", "false", "Threads become SIMD lanes">];
}

def SplitInteriorPass : OptimizePass<"sarek-split-interior"> {
  let summary = "Let inner blocks run without guards, clamps and wrap-arounds";
  let description = [{
    Applies if the grid is known. The pass finds the box of blocks in which the
    ranges decide the comparisons, clamps and remainders that they decide in the
    middle of the grid, and gives it a copy of the kernel without them. A guarded
    load that stays inside its array there is made in any case.
  }];
  let options = [Option<"barriers", "barriers", "bool", "true",
                        "Also copy kernels with barriers and warp ops">,
                 Option<"simd", "simd", "bool", "false",
                        "Threads become SIMD lanes">];
}

def NarrowSumsPass : OptimizePass<"sarek-narrow-sums"> {
  let summary = "CPU: compute a filter on bytes in 16 bits";
  let description = [{
    If a sum is shifted right by up to 8 bits and then cut to a byte, only its low
    16 bits count. The pass makes its additions and products that narrow, which
    SIMD lanes compute faster.
  }];
}

def MarkUnrollingPass : OptimizePass<"sarek-mark-unrolling"> {
  let summary = "Choose the loops that make several trips at a time";
  let description = [{
    Sets `sarek.unroll` on innermost loops that load. For a GPU, the kernel's
    `sarek.plan` gives the factor. For a CPU, a loop is marked if each thread walks
    a row in it, so that a vector of threads can load a tile and transpose it.
  }];
  let options = [Option<"lanes", "lanes", "int32_t", "0",
                        "The lanes of a CPU's vector; zero for a GPU">];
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
  let summary = "Let one thread do the work of several";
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
           "The bytes of shared memory that a block may use">,
    Option<"simd", "simd", "bool", "false", "Threads become SIMD lanes">];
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
