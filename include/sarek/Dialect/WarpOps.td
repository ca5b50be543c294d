// Warps: groups of consecutive threads of a block that exchange values.

class Sarek_WarpIdOp<string mnemonic, string what, string unit, string whole,
                     bit isSize = false>
    : Sarek_CountingOp<mnemonic, unit, whole, isSize, "std::nullopt"> {
  let summary = what;
  let description = !strconcat([{
    A warp is a run of 32 consecutive threads of a block, counted x first, on
    every device. Its threads are called lanes. The last warp of a block may be
    partial: it has only its first lanes, though `warp_size` is 32 there too.
    The result is an `index`, or an `i32` if that type is given.

    ```mlir
    %v = sarek.}], mnemonic, [{ : i32
    ```
  }]);
  let assemblyFormat = "attr-dict `` custom<IdType>(type($result))";
}

def Sarek_LaneIdOp : Sarek_WarpIdOp<"lane_id",
    "the thread's place in its warp", "Thread", "Warp">;
def Sarek_WarpIdOp : Sarek_WarpIdOp<"warp_id",
    "the warp's place in its block", "Warp", "Block">;
def Sarek_WarpSizeOp : Sarek_WarpIdOp<"warp_size",
    "the number of threads in a whole warp", "Thread", "Warp", isSize = true>;

// The op is one that the threads of a warp run together.
def Sarek_InWarp : TraitList<[Sarek_Intrinsic, Sarek_WarpWide]>;

def Sarek_WarpBarrierOp : Sarek_Op<"warp_barrier",
    [Sarek_Pinned, Sarek_Core, Sarek_InWarp, Sarek_Ordering]> {
  let summary = "waits for every thread of the warp";
  let description = [{
    Orders memory within the warp as `sarek.barrier` does within the block. As
    with every warp op, it is a compile error if only some of a warp's threads
    may reach it.

    ```mlir
    sarek.warp_barrier
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Sarek_ShuffleOp : Sarek_Op<"shuffle",
    [Sarek_Pinned, AllTypesMatch<["value", "result"]>, Sarek_Core, Sarek_InWarp]> {
  let summary = "reads a number from another lane of the warp";
  let description = [{
    Let `n` be the second operand, modulo the warp size. Lane `l` reads from lane
    `n` (`idx`), `l - n` (`up`), `l + n` (`down`) or `l ^ n` (`xor`). A lane
    whose source lies outside the warp, or beyond the last lane of a partial
    warp, keeps its own value. A constant `n` must be less than the warp size.

    ```mlir
    %right = sarek.shuffle down %v, %one : f32
    ```
  }];
  let arguments = (ins Sarek_ShuffleMode:$mode, AnyType:$value, I32:$lane);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$mode $value `,` $lane attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Sarek_VoteOp : Sarek_Op<"vote",
    [Sarek_Pinned, Sarek_Core, Sarek_InWarp, Sarek_SameInWarp]> {
  let summary = "whether a condition holds in any, or all, lanes of the warp";
  let description = [{
    The lanes that a partial warp lacks do not count.

    ```mlir
    %found = sarek.vote any %hit
    ```
  }];
  let arguments = (ins Sarek_VoteKind:$kind, I1:$condition);
  let results = (outs I1:$result);
  let assemblyFormat = "$kind $condition attr-dict";
}

def Sarek_BallotOp : Sarek_Op<"ballot",
    [Sarek_Pinned, Sarek_Core, Sarek_InWarp, Sarek_SameInWarp]> {
  let summary = "a bit for each lane of the warp in which a condition holds";
  let description = [{
    Bit `l` of the `i64` result belongs to lane `l`, and is zero if the warp has
    no such lane.

    ```mlir
    %lanes = sarek.ballot %hit
    ```
  }];
  let arguments = (ins I1:$condition);
  let results = (outs I64:$result);
  let assemblyFormat = "$condition attr-dict";
}

def Sarek_WarpReduceOp : Sarek_CombiningOp<"warp_reduce",
    [Sarek_Core, Sarek_InWarp, Sarek_SameInWarp]> {
  let summary = "combines a number from every lane of the warp";
  let description = [{
    Every lane receives the result. The order is the same on every device: for
    `d` = 16, 8, ..., 1, each lane `l < d` combines its value with that of lane
    `l + d`, if there is one.

    ```mlir
    %sum = sarek.warp_reduce add %v : f32
    ```
  }];
}

def Sarek_WarpMatmulOp : Sarek_Op<"warp_matmul",
    [Sarek_Pinned, Sarek_Core, Sarek_InWarp]> {
  let summary = "adds a 16 x 16 by 16 x 8 product to a matrix that a warp holds";
  let description = [{
    Upstream's `gpu.subgroup_mma_compute` is imported as this op. The warp must be
    whole. Let `g` be a thread's lane divided by 4, and `c` twice the remainder. The
    16 inputs are the thread's elements of three matrices, and the four results are
    its elements of the new total:

    | matrix | elements, as row and column |
    | --- | --- |
    | left | `g, c`; `g, c+1`; `g+8, c`; `g+8, c+1`; then the same four, 8 columns on |
    | right | `c, g`; `c+1, g`; `c+8, g`; `c+9, g` |
    | total | `g, c`; `g, c+1`; `g+8, c`; `g+8, c+1` |

    All numbers are `f32`, `f64` or `i32`, or else the factors are `f16` and the total
    is `f32`. That case uses the tensor cores on CUDA, from sm_80 on. As for a tile, the
    order and the rounding of the sum belong to the device.
  }];
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = "$inputs attr-dict `:` functional-type($inputs, $outputs)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::OperandRange getLhs() { return getInputs().take_front(8); }
    ::mlir::OperandRange getRhs() { return getInputs().slice(8, 4); }
    ::mlir::OperandRange getTotal() { return getInputs().take_back(4); }
  }];
}
