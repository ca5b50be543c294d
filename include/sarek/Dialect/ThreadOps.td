// A thread's place in the launch, and synchronization within a block.

// The op counts each `unit` in a `whole`. A place differs between the threads
// of a block if its unit is smaller than a block, and a size never does.
class Sarek_CountingOp<string mnemonic, string unit, string whole, bit isSize,
                       string axis>
    : Sarek_Op<mnemonic, [Pure, Sarek_Core, Sarek_IdInterface, Sarek_Intrinsic] #
          !if(!or(isSize, !eq(unit, "Block")), []<Trait>, [Sarek_Divergent]) #
          !if(!eq(unit, "Warp"), [Sarek_SameInWarp], []<Trait>)> {
  let results = (outs Sarek_Id:$result);
  let extraClassDeclaration = [{
    ThreadGroup getUnit() { return ThreadGroup::}] # unit # [{; }
    ThreadGroup getWhole() { return ThreadGroup::}] # whole # [{; }
    bool isSize() { return }] # !if(isSize, "true", "false") # [{; }
    std::optional<Axis> findAxis() { return }] # axis # [{; }
  }];
}

class Sarek_IdOp<string mnemonic, string what, string unit, string whole,
                 bit isSize = false>
    : Sarek_CountingOp<mnemonic, unit, whole, isSize, "getAxis()"> {
  let summary = what;
  let description = !strconcat([{
    The result is an `index`, or an `i32` if that type is given. Every id and
    size fits in an `i32`.

    ```mlir
    %x = sarek.}], mnemonic, [{ x
    %y = sarek.}], mnemonic, [{ y : i32
    ```
  }]);
  let arguments = (ins Sarek_Axis:$axis);
  let assemblyFormat = "$axis attr-dict `` custom<IdType>(type($result))";
}

def Sarek_ThreadIdOp : Sarek_IdOp<"thread_id",
    "the thread's place in its block", "Thread", "Block">;
def Sarek_BlockIdOp : Sarek_IdOp<"block_id",
    "the block's place in the grid", "Block", "Grid">;
def Sarek_BlockDimOp : Sarek_IdOp<"block_dim",
    "the block's size in threads", "Thread", "Block", isSize = true>;
def Sarek_GridDimOp : Sarek_IdOp<"grid_dim",
    "the grid's size in blocks", "Block", "Grid", isSize = true>;
def Sarek_GlobalIdOp : Sarek_IdOp<"global_id",
    "the thread's place in the grid: `block_id * block_dim + thread_id`",
    "Thread", "Grid">;

// The op acts as a barrier of the block.
def Sarek_Barrier : TraitList<[Sarek_Intrinsic, Sarek_BlockWide, Sarek_Ordering]>;

def Sarek_BarrierOp : Sarek_Op<"barrier", [Sarek_Pinned, Sarek_Core, Sarek_Barrier]> {
  let summary = "waits for every thread of the block";
  let description = [{
    What the block's threads wrote to shared and global memory before the
    barrier is visible to them after it. It is a compile error if a branch, a
    loop or an early exit may keep some of the block's threads from the barrier.

    ```mlir
    sarek.barrier
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Sarek_SuperstepOp : Sarek_Op<"superstep",
    [SingleBlockImplicitTerminator<"YieldOp">, NoRegionArguments, Sarek_Barrier,
     Sarek_Expands]> {
  let summary = "a region followed by a barrier";
  let description = [{
    Threads may branch freely inside, but not return, break or continue out of
    the region.

    ```mlir
    sarek.superstep {
      memref.store %v, %tile[%t] : memref<256xf32, #gpu.address_space<workgroup>>
    }
    ```
  }];
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "(`->` type($outputs)^)? $region attr-dict";
}

def Sarek_FenceOp : Sarek_Op<"fence",
    [Sarek_Pinned, Sarek_Core, Sarek_Intrinsic, Sarek_Ordering]> {
  let summary = "orders this thread's memory accesses";
  let description = [{
    The other threads of the `block`, or of the `device`, see this thread's
    accesses before the fence earlier than those after it. To hand data to
    another thread, write it, fence, and set a flag atomically; the reader reads
    the flag atomically, fences, and reads the data. A fence does not wait for
    other threads, so it may stand in any branch or loop.

    ```mlir
    sarek.fence device
    ```
  }];
  let arguments = (ins Sarek_Scope:$scope);
  let assemblyFormat = "$scope attr-dict";
}

def Sarek_AssumeUniformOp : Sarek_Op<"assume_uniform", [Sarek_Pinned,
    SameOperandsAndResultType, Sarek_Core, Sarek_Intrinsic, Sarek_SameInBlock]> {
  let summary = "promises that the block's threads agree on a number";
  let description = [{
    Returns its operand, which the convergence check then takes as uniform. The
    interpreter reports a false promise; elsewhere the behaviour is undefined.

    ```mlir
    %trips = sarek.assume_uniform %n : i32
    ```
  }];
  let arguments = (ins AnyType:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

class Sarek_CombiningOp<string mnemonic, list<Trait> traits>
    : Sarek_Op<mnemonic,
               [Sarek_Pinned, SameOperandsAndResultType, Sarek_Combining] # traits> {
  let arguments = (ins Sarek_Combiner:$combiner, AnyType:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$combiner $value attr-dict `:` type($value)";
}

def Sarek_BlockReduceOp : Sarek_CombiningOp<"block_reduce",
    [Sarek_Core, Sarek_Barrier, Sarek_SameInBlock]> {
  let summary = "combines a number from every thread of the block";
  let description = [{
    Every thread receives the result, and must reach the op. The order is the
    same on every device: with threads counted x first, for `d` = 512, 256, ...,
    1, each thread `t < d` combines its value with that of thread `t + d`, if
    there is one. It also acts as a barrier.

    ```mlir
    %total = sarek.block_reduce add %v : f32
    ```
  }];
}

def Sarek_BlockScanOp : Sarek_CombiningOp<"block_scan",
    [Sarek_Core, Sarek_Barrier]> {
  let summary = "combines a thread's number with those of the threads before it";
  let description = [{
    An inclusive scan over the block's threads, counted x first; all must reach
    it. The order is the same on every device: for `d` = 1, 2, 4, ..., each
    thread `t >= d` combines the value of thread `t - d` with its own. It also
    acts as a barrier.

    ```mlir
    %offset = sarek.block_scan add %count : i32
    ```
  }];
}
