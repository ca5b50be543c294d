// Passes from the sarek dialect to itself, in the order in which they run.

#ifndef SAREK_TRANSFORMS_PASSES_TD
#define SAREK_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Sarek_Pass<string name, string anchor> : Pass<name, anchor> {
  let dependentDialects = ["::sarek::SarekDialect"];
}
class Sarek_ModulePass<string name> : Sarek_Pass<name, "::mlir::ModuleOp">;
// Runs on each kernel of a module.
class Sarek_KernelPass<string name> : Sarek_Pass<name, "::sarek::KernelOp">;

def CheckSupportedPass : Sarek_ModulePass<"sarek-check-supported"> {
  let summary = "Refuse ops and types that kernels cannot use";
  let description = [{
    Looks at kernels and at the functions that they reach. Every function and
    constant that they use must have a definition.
  }];
}

def MonomorphizePass : Sarek_ModulePass<"sarek-monomorphize"> {
  let summary = "Make one copy of a generic function for each set of types";
  let description = [{
    A call of `@gcd` with `T = ui32` becomes a call of `@"gcd<ui32>"`. Signed and
    unsigned type arguments give different copies. A `func.func` that a kernel
    reaches is copied as a `sarek.func`. Generic kernels are left for their
    launch to instantiate.
  }];
}

def TailRecursionToLoopPass : Sarek_ModulePass<"sarek-tail-recursion-to-loop"> {
  let summary = "Turn tail calls, mutual ones too, into loops";
  let description = [{
    The functions of a recursive cycle become one loop, which carries the
    arguments and, if there are several functions, the one to run next. All
    arguments are assigned at once. A call in the cycle that is not a tail call
    stays a call, and needs `max_depth`.
  }];
}

def StructureExitsPass : Sarek_ModulePass<"sarek-structure-exits"> {
  let summary = "Turn early exits into flags";
  let description = [{
    Leaves only `scf` control flow, and one `sarek.return` at the end of each
    function. What follows a possible exit moves under a test of its flag:

    ```mlir
    scf.if %c { sarek.return }      %left = scf.if %c { true } else { false }
    work                       =>   scf.if not %left { work }
    ```
  }];
}

def BoundRecursionPass : Sarek_ModulePass<"sarek-bound-recursion"> {
  let summary = "Turn recursion with max_depth into a loop over a private stack";
  let description = [{
    The function is cut at its recursive calls into states. Values that live
    from one state to another go into local arrays with an entry for each frame,
    so the size of the code does not depend on the depth.
  }];
}

def InlinePass : Sarek_ModulePass<"sarek-inline"> {
  let summary = "Inline every call, constant and table, and drop their definitions";
  let description = [{
    Inlined ops remember their call in their location. A call of an intrinsic
    becomes a `sarek.native`.
  }];
}

def DesugarPass : Sarek_KernelPass<"sarek-desugar"> {
  let summary = "Rewrite ops that other ops can express";
  let description = [{
    Supersteps become barriers, matches and switches become `scf.if`, and
    generic arithmetic becomes `arith`. Inexact functions of the `math` dialect
    become `sarek.math`, which no pass folds with the host's library.
  }];
}

def FlattenPass : Sarek_KernelPass<"sarek-flatten"> {
  let summary = "Reduce aggregates and buffers to scalars";
  let description = [{
    An aggregate becomes its scalars, and `index` becomes `i64`. A memref
    becomes an offset, sizes and strides into a one-dimensional buffer, and a tag
    if it may be one of several. Each argument of the kernel gets a slot.
  }];
  let options = [Option<"checked", "checked", "bool", "false",
                        "Fault on an index outside its axis">];
}

def CheckCoreConvergencePass : Sarek_KernelPass<"sarek-check-core-convergence"> {
  let summary = "The convergence check, on a kernel that has been flattened";
}

def CheckConvergencePass : Sarek_ModulePass<"sarek-check-convergence"> {
  let summary = "Refuse barriers that some threads may not reach";
  let description = [{
    Flattens a copy of the module and checks that, so the module is unchanged.
    Notes lead from the barrier to the branch to the source of variation.
  }];
}

def DefineArithmeticPass : Sarek_KernelPass<"sarek-define-arithmetic"> {
  let summary = "Give every arithmetic op a defined result";
  let description = [{
    Masks shift counts, makes divisors safe, saturates conversions to integers,
    keeps NaNs from `minnumf` and `maxnumf`, and drops overflow flags. Upstream
    folding is safe only after this pass.
  }];
  let options = [Option<"checked", "checked", "bool", "false",
                        "Fault on an integer division by zero">];
}

def VerifyCoreFormPass : Sarek_KernelPass<"sarek-verify-core-form"> {
  let summary = "Fail unless kernels are in core form";
}

def PrintUniformityPass : Sarek_KernelPass<"sarek-print-uniformity"> {
  let summary = "Say in a remark how each stored value varies";
}

def SpecializePass : Sarek_KernelPass<"sarek-specialize"> {
  let summary = "Use the block and warp size of a device and launch";
  let description = [{
    Replaces `block_dim` and `warp_size` by constants where they are known.
  }];
  let options = [
    ListOption<"block", "block", "int32_t", "The block's size in x, y and z">,
    Option<"warpSize", "warp-size", "int32_t", "32", "The threads in a warp">];
}

def SelectIntrinsicsPass : Sarek_KernelPass<"sarek-select-intrinsics"> {
  let summary = "Choose the body of each user intrinsic for a back end";
  let options = [Option<"backend", "backend", "std::string", "",
                        "The back end whose native bodies to use">];
}

def SizeArraysPass : Sarek_KernelPass<"sarek-size-arrays"> {
  let summary = "Give shared arrays their final size, and check the limits";
  let options = [Option<"sharedLimit", "shared-limit", "int64_t", "49152",
                        "The bytes of shared memory that a block may use">];
}

def CheckWarpsPass : Sarek_KernelPass<"sarek-check-warps"> {
  let summary = "Refuse warp ops that some lanes may not reach";
  let description = [{
    Needs the block and warp size. Also refuses a constant lane that does not
    fit, and a barrier that depends on a value which a partial warp changes.
  }];
}

def ExpandCollectivesPass : Sarek_KernelPass<"sarek-expand-collectives"> {
  let summary = "Build reductions and scans from barriers and shuffles";
  let description = [{
    Also derives `lane_id` and `warp_id` from the thread's ids, and keeps
    shuffles from reading the lanes that a partial warp lacks.
  }];
  let options = [Option<"keepWarpReductions", "keep-warp-reductions", "bool",
                        "false", "Leave `warp_reduce` for the emulation of warps">];
}

def LowerFaultsPass : Sarek_KernelPass<"sarek-lower-faults"> {
  let summary = "Turn faults and prints into accesses of the device's log";
  let description = [{
    A thread that faults records the fault, and skips to the next barrier or
    warp op. There its block or warp learns of it, and leaves together.
  }];
}

def NormalizeLoopsPass : Sarek_KernelPass<"sarek-normalize-loops"> {
  let summary = "Leave only `scf.for` loops whose counter cannot wrap";
  let description = [{
    Applies unroll hints. A loop with a constant step counts its trips, and any
    other becomes an `scf.while`.
  }];
  let options = [Option<"unrollShort", "unroll-short", "bool", "false",
                        "Also unroll short loops of loads, as suits a GPU">];
}

def EmulateWarpsPass : Sarek_KernelPass<"sarek-emulate-warps"> {
  let summary = "Build warp ops from shared memory and the block's barriers";
  let description = [{
    For devices without subgroups of at least 32 threads. The whole block takes
    part in each warp op, and a warp that would not have reached it skips only
    the code around it. A loop goes on until every warp has finished it.

    ```mlir
    scf.if %first_warp {          %a = scf.if %first_warp { before }
      %a = before                 store %a; barrier; %b = load; barrier
      %b = sarek.shuffle %a  =>   scf.if %first_warp { after %b }
      after %b
    }
    ```
  }];
}

def ExpandMathPass : Sarek_KernelPass<"sarek-expand-math"> {
  let summary = "Replace math functions by the library's arithmetic";
  let description = [{
    Also makes arithmetic on f16 and bf16 work in f32.
  }];
  let options = [Option<"approximations", "approximations", "bool", "false",
                        "Build on CUDA's approximate instructions">];
}

def SplitGridPass : Sarek_KernelPass<"sarek-split-grid"> {
  let summary = "Let the runtime run a grid in parts";
  let description = [{
    On the axes where a device allows few blocks, the grid's size and the first
    block of the part become arguments.
  }];
  let options = [Option<"firstAxis", "first-axis", "unsigned", "0",
                        "The first axis to split: 0 for x, 3 for none">];
}

#endif // SAREK_TRANSFORMS_PASSES_TD
