// Shared and local arrays, and atomics.

def Sarek_SharedOp : Sarek_Op<"shared", [Sarek_Core, Sarek_Intrinsic, Sarek_Array]> {
  let summary = "an array that the threads of a block share";
  let description = [{
    The contents start undefined. The op gives the same array each time it runs,
    for example in a loop. If the op is in a function, each call has an array of
    its own, but recursive calls at the same depth share one.

    Each dynamic size takes an operand, which must be computed from constants,
    the block's size and integer arguments of the kernel.

    ```mlir
    %tile = sarek.shared : memref<16x17xf32, #gpu.address_space<workgroup>>
    %part = sarek.shared(%n) : memref<?xf32, #gpu.address_space<workgroup>>
    ```
  }];
  let arguments = (ins Variadic<Sarek_Subscript>:$sizes);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    `` custom<Sizes>($sizes, type($sizes)) attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Sarek_LocalOp : Sarek_Op<"local", [Sarek_Core, Sarek_Intrinsic, Sarek_Array]> {
  let summary = "an array that is private to a thread";
  let description = [{
    The shape is static. The contents are undefined each time the op runs, and
    the array ends when its function returns or the op runs again.

    ```mlir
    %stack = sarek.local : memref<32xi32>
    ```
  }];
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Sarek_AtomicOp : Sarek_Op<"atomic", [AttrSizedOperandSegments, Sarek_Core,
    Sarek_Intrinsic, Sarek_Divergent, Sarek_Access]> {
  let summary = "reads and updates an element in one step";
  let description = [{
    Works on integers and floats of 32 and 64 bits, and returns the old value.
    The step is atomic for all threads of the device. It is relaxed, which means
    that it orders no other access; `sarek.fence` does that.

    A device needs an extension or a feature for 64 bits.

    | kind | values after the element | on floats |
    | --- | --- | --- |
    | `add`, `sub`, `min`, `max`, `exch` | one | yes |
    | `umin`, `umax`, `and`, `or`, `xor` | one | no |
    | `cas` | the expected and the new one | yes, comparing bits |
    | `load` | none | yes |
    | `store` | one, and there is no result | yes |

    ```mlir
    %old = sarek.atomic add %bins[%i], %one : memref<?xi32>
    ```
  }];
  let arguments = (ins Sarek_AtomicKind:$kind,
                       Arg<AnyMemRef, "", [MemRead, MemWrite]>:$buffer,
                       Variadic<Sarek_Subscript>:$indices,
                       Variadic<AnyType>:$values);
  let results = (outs Optional<AnyType>:$old);
  let extraClassDeclaration = [{
    bool writesBuffer() { return getKind() != AtomicKind::Load; }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Sarek_FromEndOp : Sarek_Op<"from_end",
    [Pure, SameOperandsAndResultType, Sarek_Core]> {
  let summary = "lets a negative index count from the end";
  let description = [{
    Gives `index + size` if the index is from `-size` to -1. Any other index stays
    as it is, so that a fault names the index as it was written. The size must not
    be negative. The type is `index`, unless `i32` or `i64` is given.

    ```mlir
    %at = sarek.from_end %i, %size
    ```
  }];
  let arguments = (ins AnyTypeOf<[Index, I32, I64]>:$index,
                       AnyTypeOf<[Index, I32, I64]>:$size);
  let results = (outs AnyTypeOf<[Index, I32, I64]>:$result);
  let assemblyFormat = [{
    $index `,` $size attr-dict `` custom<IdType>(type($result))
  }];
  let hasFolder = 1;
}

def Sarek_CheckIndexOp : Sarek_Op<"check_index", [Sarek_Pinned]> {
  let summary = "checks an index as an access would";
  let description = [{
    Where accesses are checked, this faults unless the index is from 0 to
    `size - 1`, and the message names `axis`. Fusion leaves it in place of an
    access to an array that it has removed.

    ```mlir
    sarek.check_index %i, %size axis 0
    ```
  }];
  let arguments = (ins Index:$index, Index:$size,
                       ConfinedAttr<I32Attr, [IntNonNegative]>:$axis);
  let assemblyFormat = "$index `,` $size `axis` $axis attr-dict";
}
