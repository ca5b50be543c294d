// Passes from the sarek dialect to itself, in the order in which they run.

#ifndef SAREK_TRANSFORMS_PASSES_TD
#define SAREK_TRANSFORMS_PASSES_TD

include "sarek/Dialect/Statistic.td"

class Sarek_Pass<string name, string anchor> : Pass<name, anchor> {
  let dependentDialects = ["::sarek::SarekDialect"];
}
class Sarek_ModulePass<string name> : Sarek_Pass<name, "::mlir::ModuleOp">;
// Runs on each kernel of a module.
class Sarek_KernelPass<string name> : Sarek_Pass<name, "::sarek::KernelOp">;

def CheckSupportedPass : Sarek_ModulePass<"sarek-check-supported"> {
  let summary = "Refuse ops and types that kernels cannot use";
  let description = [{
    Checks each kernel, and each function that a kernel calls, directly or not.
    Other code in the module may use any op. Every function, constant and table
    that a kernel uses must have a definition.
  }];
}

def MonomorphizePass : Sarek_ModulePass<"sarek-monomorphize"> {
  let summary = "Make one copy of a generic function for each set of types";
  let description = [{
    Each call of a generic function becomes a call of a copy in which the type
    variables are replaced. The copy's name holds its type arguments, and signed
    and unsigned types give different copies. A `func.func` that a kernel calls is
    copied as a `sarek.func`. A generic kernel is left as it is, since only a
    launch gives it types.
  }];
  let statistics = [
    Sarek_Statistic<"madeInstances", "instances",
                    "Instances of functions made">];
}

def TailRecursionToLoopPass : Sarek_ModulePass<"sarek-tail-recursion-to-loop"> {
  let summary = "Turn tail calls, mutual ones too, into loops";
  let description = [{
    Functions that call each other in a cycle become one loop. The loop carries
    their arguments and, if there are several functions, which of them runs next.
    A tail call starts the next trip, and assigns all arguments at once. A call in
    the cycle that is not a tail call stays a call, and needs `max_depth`.
  }];
}

def StructureExitsPass : Sarek_ModulePass<"sarek-structure-exits"> {
  let summary = "Turn early exits into flags";
  let description = [{
    Replaces `sarek.loop`, `sarek.break`, `sarek.continue` and early
    `sarek.return` by `scf` control flow, so that each function has one return, at
    its end. An exit sets a flag, and the code after a possible exit runs only if
    that flag is clear. Canonicalization often folds the flag into the exit's own
    condition.
  }];
}

def BoundRecursionPass : Sarek_ModulePass<"sarek-bound-recursion"> {
  let summary = "Turn recursion with max_depth into a loop over a private stack";
  let description = [{
    Cuts a recursive function into pieces at its recursive calls, and builds a
    loop that runs whichever piece comes next. A value that one piece passes to
    another is kept in a local array, with an element for each level of the
    recursion. So the size of the code does not depend on `max_depth`. A call that
    would go deeper is a fault.
  }];
}

def InlinePass : Sarek_ModulePass<"sarek-inline"> {
  let summary = "Inline every call, constant and table, and drop their definitions";
  let description = [{
    Runs after generics, recursion and early exits have been lowered. The location
    of each inlined op records the call, so that errors can name it. A call of a
    user's intrinsic becomes a `sarek.native`, which holds all of its bodies until
    the back end is known. A generic kernel is dropped, with a remark.
  }];
  let statistics = [
    Sarek_Statistic<"inlinedOps", "inlined-ops",
                    "Ops of the functions inlined">];
}

def DesugarPass : Sarek_KernelPass<"sarek-desugar"> {
  let summary = "Rewrite ops that other ops can express";
  let description = [{
    A superstep becomes its body and a barrier. Matches and switches become
    `scf.if`, and generic arithmetic becomes ops of `arith`. The inexact functions
    of the `math` dialect become `sarek.math`. Upstream would fold them with the
    host's math library, whose results may differ from the device's.
  }];
}

def FlattenPass : Sarek_KernelPass<"sarek-flatten"> {
  let summary = "Reduce aggregates and buffers to scalars";
  let description = [{
    Each tuple, record, array value or variant becomes the numbers that it holds,
    and `index` becomes `i64`. Each memref becomes a one-dimensional buffer, with
    its offset, sizes and strides as separate values. A memref that may be one of
    several buffers also gets a number that says which. Each argument of the
    kernel gets a `sarek.slot` attribute, which tells the host what to pass in it.
  }];
  let options = [Option<"checked", "checked", "bool", "false",
                        "Fault on an index outside its axis">];
}

def CheckCoreConvergencePass : Sarek_KernelPass<"sarek-check-core-convergence"> {
  let summary = "The convergence check, on a kernel that has been flattened";
  let description = [{
    Refuses a barrier, or another op that waits for the whole block, under a
    branch or loop whose condition may differ between the block's threads. The
    lowering pipelines run this pass right after `sarek-flatten`.
  }];
}

def CheckConvergencePass : Sarek_ModulePass<"sarek-check-convergence"> {
  let summary = "Refuse barriers that some threads may not reach";
  let description = [{
    Checks kernels as they were written. The pass flattens a copy of the module
    and runs `sarek-check-core-convergence` on it, so the module itself is
    unchanged. The error's notes lead from the barrier to the branch or loop
    around it, and on to the value that differs between threads.
  }];
}

def DefineArithmeticPass : Sarek_KernelPass<"sarek-define-arithmetic"> {
  let summary = "Give every arithmetic op a defined result";
  let description = [{
    Upstream leaves the results of some ops undefined, and folds them to poison.
    This pass gives them the results that Sarek's language defines. It takes shift
    counts modulo the width, divides by one where a division would trap, saturates
    conversions from floats to integers, keeps NaNs from reaching `minnumf` and
    `maxnumf`, and drops overflow flags. Upstream's folding is safe only after
    this pass.
  }];
  let options = [Option<"checked", "checked", "bool", "false",
                        "Fault on an integer division by zero">];
}

def VerifyCoreFormPass : Sarek_KernelPass<"sarek-verify-core-form"> {
  let summary = "Fail unless kernels are in core form";
  let description = [{
    Reports the first op, type or argument that core form does not allow. It
    changes nothing.
  }];
}

def PrintUniformityPass : Sarek_KernelPass<"sarek-print-uniformity"> {
  let summary = "Say in a remark how each stored value varies";
  let description = [{
    Shows the uniformity analysis, for tests and debugging. A value is uniform if
    all threads of a block agree on it. For any other value, the remark names the
    axes of the block along which it may vary, and its stride: the difference
    between threads that are neighbours in x, if that is a constant. After a
    semicolon, it names the axes along which blocks differ.
  }];
}

def PrintIndicesPass : Sarek_KernelPass<"sarek-print-indices"> {
  let summary = "Say in a remark what the index analysis knows of each access";
  let description = [{
    Gives each index that is not a constant, and each stored integer, as a
    polynomial of ids, arguments and loop counters, with its range. What the
    analysis cannot take apart shows as the op that makes it, and a loop's
    counter shows its step. Run `--sarek-lower-to-core` first.

    To see what is known at one launch, give the kernel a block and
    `attributes {sarek.grid = array<i32: 4, 1, 1>}`, and use `arguments`. Core
    form has an integer argument for each size or stride that is not fixed, so
    for `(memref<?xi32>, i32)`, `arguments=256,64` gives the array 256 elements.
  }];
  let options = [
    ListOption<"arguments", "arguments", "int64_t",
               "Values for the integer arguments of core form, in order">];
}

def SpecializePass : Sarek_KernelPass<"sarek-specialize"> {
  let summary = "Use the block and warp size of a device and launch";
  let description = [{
    Records the block's size and the warp size on the kernel, and replaces
    `block_dim` and `warp_size` by constants where they are known. On an axis with
    a single thread, the thread's id becomes zero. A kernel that fixes other sizes
    is refused.
  }];
  let options = [
    ListOption<"block", "block", "int32_t", "The block's size in x, y and z">,
    Option<"warpSize", "warp-size", "int32_t", "32", "The threads in a warp">];
}

def SelectIntrinsicsPass : Sarek_KernelPass<"sarek-select-intrinsics"> {
  let summary = "Choose the body of each user intrinsic for a back end";
  let description = [{
    A `sarek.native` that has a body for the back end keeps only that body. Any
    other is replaced by its portable body.
  }];
  let options = [Option<"backend", "backend", "std::string", "",
                        "The back end whose native bodies to use">];
}

def SizeArraysPass : Sarek_KernelPass<"sarek-size-arrays"> {
  let summary = "Give shared arrays their final size, and check the limits";
  let description = [{
    A shared array whose size has become a constant gets a static type. The pass
    refuses an array whose size is still unknown, and a kernel that needs more
    shared or local memory than the limits allow.
  }];
  let options = [Option<"sharedLimit", "shared-limit", "int64_t", "49152",
                        "The bytes of shared memory that a block may use">];
}

def CheckWarpsPass : Sarek_KernelPass<"sarek-check-warps"> {
  let summary = "Refuse warp ops that some lanes may not reach";
  let description = [{
    Refuses a warp op under a branch or loop whose condition may differ within a
    warp. That depends on the block's size and the warp size, so the pass runs
    after `sarek-specialize`. It also refuses a shuffle from a constant lane that
    no warp has.

    If the block's last warp is partial, a ballot or a reduction gives it another
    result than the whole warps get. The pass then checks the barriers again,
    since one may depend on such a result.
  }];
}

def ExpandCollectivesPass : Sarek_KernelPass<"sarek-expand-collectives"> {
  let summary = "Build reductions and scans from barriers and shuffles";
  let description = [{
    A reduction over a warp becomes shuffles. A reduction or scan over a block
    becomes rounds through a shared array, with barriers between them. The pass
    also computes `lane_id` and `warp_id` from the thread's ids. If the block's
    last warp is partial, a shuffle from a lane that does not exist gives the
    thread its own value. Where warps are emulated, barriers are slow to compile,
    so `keep-warp-reductions` also marks each `scf.for` around a block's reduction
    or scan as not to be unrolled.

    A `warp_matmul` becomes shuffles and the arithmetic of single lanes. Where warps
    are emulated, its factors go through a shared array instead, and a loop around
    it is not unrolled either.
  }];
  let options = [Option<"keepWarpReductions", "keep-warp-reductions", "bool",
                        "false", "Leave `warp_reduce` for the emulation of warps">,
                 Option<"keepWarpProducts", "keep-warp-products", "bool", "false",
                        "Leave a `warp_matmul` of `f16` for the tensor cores">];
}

def KeepLoopsPass : Sarek_KernelPass<"sarek-keep-loops"> {
  let summary = "Keep a loop that may never end from being dropped";
  let description = [{
    Upstream and the drivers drop a loop that writes nothing and whose results
    have no use. If it would never have ended, the code after it then runs although
    the loop's condition still holds. This pass puts a `sarek.fence` into each such
    `scf.while`.
  }];
}

def LowerFaultsPass : Sarek_KernelPass<"sarek-lower-faults"> {
  let summary = "Turn faults and prints into accesses of the device's log";
  let description = [{
    The log is a buffer that the runtime passes to the kernel, and reads
    afterwards. A print appends its values to the log. An access whose
    `sarek.guard` fails is skipped, and gives zero. A thread that faults keeps its
    first fault in registers, and records it before its next barrier or warp op, or
    at its end. It stays in step with the other threads, but no longer prints or
    writes to an argument. A loop that a fault could keep from ending gets a way
    out. The pass also expands `sarek.from_end`, and a remark tells of each check
    that is left.
  }];
  let options = [Option<"branches", "branches", "bool", "false",
                        "Mark the conditions of loads as `sarek.likely` too, as "
                        "suits a CPU">];
}

def NormalizeLoopsPass : Sarek_KernelPass<"sarek-normalize-loops"> {
  let summary = "Leave only `scf.for` loops whose counter cannot wrap";
  let description = [{
    A loop's counter could overflow in its last step, and code generators assume
    that it does not. A loop whose counter is signed and cannot overflow stays as
    it is. Of the others, one with a constant step above two becomes a loop over
    the number of its trips, and the rest become `scf.while`. The pass also
    unrolls each loop that has a `sarek.unroll` hint.
  }];
  let options = [Option<"unrollShort", "unroll-short", "bool", "false",
                        "Also unroll short loops of loads, as suits a GPU">];
  let statistics = [
    Sarek_Statistic<"unrolledLoops", "unrolled-loops", "Loops unrolled">];
}

def EmulateWarpsPass : Sarek_KernelPass<"sarek-emulate-warps"> {
  let summary = "Build warp ops from shared memory and the block's barriers";
  let description = [{
    This is for devices that have no subgroups of at least 32 threads. Lanes
    exchange their values through shared memory, between barriers. A barrier needs
    the whole block, so every warp takes part in each warp op. A warp that would
    not have reached the op skips only the code around it, and a loop that holds a
    warp op goes on until every warp has finished it.
  }];
}

def ExpandMathPass : Sarek_KernelPass<"sarek-expand-math"> {
  let summary = "Replace math functions by the library's arithmetic";
  let description = [{
    Each `sarek.math` becomes the code that Sarek's math library has for it, which
    consists of exact operations unless `approximations` is set. The pass also
    makes arithmetic on `f16` and `bf16` compute in `f32`.
  }];
  let options = [Option<"approximations", "approximations", "bool", "false",
                        "Build on CUDA's approximate instructions">];
}

def SplitGridPass : Sarek_KernelPass<"sarek-split-grid"> {
  let summary = "Let the runtime run a grid in parts";
  let description = [{
    Some devices allow only a few blocks along an axis, so the runtime runs a
    larger grid as several launches. To hide that from the kernel, the pass adds
    arguments for each axis that may be split: the size of the whole grid, which
    replaces `grid_dim`, and the first block of this part, which is added to the
    ids.
  }];
  let options = [Option<"firstAxis", "first-axis", "unsigned", "0",
                        "The first axis to split: 0 for x, 3 for none">];
}

#endif // SAREK_TRANSFORMS_PASSES_TD
