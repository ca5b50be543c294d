// Ops that the compiler makes on its way to core form and beyond.

class Sarek_FlatAccessOp<string mnemonic>
    : Sarek_Op<mnemonic, [Sarek_Core, Sarek_Internal, Sarek_Access]> {
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getIndicesMutable() { return getIndexMutable(); }
  }];
}

def Sarek_LoadOp : Sarek_FlatAccessOp<"load"> {
  let summary = "core form: reads from a one-dimensional buffer";
  let description = [{
    The index counts elements of the buffer, from its first one, and may be
    negative. A buffer of `i8` may be read as any type, at an index that is a
    multiple of that type's size. So may a buffer of 16-bit numbers, as `i32`.

    After vectorization the result may be a vector. It holds consecutive values
    if the index is a scalar, and one value for each index if the index is a
    vector. Lanes outside the mask touch no memory, and give zero. For a GPU, a
    vector has 2 or 4 consecutive values in at most 16 bytes, is aligned to its
    size, and has no mask.

    `x_stride` promises that the values which two neighbouring threads in x load
    differ by that much, and that the load is not under a branch on the x id.

    ```mlir
    %v = sarek.load %in[%i : i64] : memref<?xf32> -> f32
    ```
  }];
  let arguments = (ins Arg<MemRefRankOf<[AnyType], [1]>, "", [MemRead]>:$buffer,
                       TypeOrValueSemanticsContainer<I64, "i64">:$index,
                       Optional<VectorOfNonZeroRankOf<[I1]>>:$mask,
                       OptionalAttr<I64Attr>:$x_stride);
  let results = (outs AnyType:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$buffer,
                                 "::mlir::Value":$index,
                                 CArg<"::mlir::Value", "{}">:$mask), [{
    build($_builder, $_state, type, buffer, index, mask, ::mlir::IntegerAttr());
  }]>];
  let assemblyFormat = [{
    $buffer `[` $index `:` type($index) `]` (`if` `(` $mask^ `:` type($mask) `)`)?
    attr-dict `:` type($buffer) `->` type($result)
  }];
}

def Sarek_StoreOp : Sarek_FlatAccessOp<"store"> {
  let summary = "core form: writes to a one-dimensional buffer";
  let description = [{
    The index, the mask and vectors work as they do for `sarek.load`.

    ```mlir
    sarek.store %v, %out[%i : i64] : f32 -> memref<?xf32>
    ```
  }];
  let arguments = (ins AnyType:$value,
                       Arg<MemRefRankOf<[AnyType], [1]>, "", [MemWrite]>:$buffer,
                       TypeOrValueSemanticsContainer<I64, "i64">:$index,
                       Optional<VectorOfNonZeroRankOf<[I1]>>:$mask);
  let assemblyFormat = [{
    $value `,` $buffer `[` $index `:` type($index) `]`
    (`if` `(` $mask^ `:` type($mask) `)`)? attr-dict `:` type($value) `->`
    type($buffer)
  }];
}

def Sarek_TableOp : Sarek_Op<"table",
    [Pure, Sarek_Core, Sarek_Internal, Sarek_Array, Sarek_Cost<"Free">]> {
  let summary = "core form: a constant buffer";
  let description = [{
    ```mlir
    %primes = sarek.table dense<[2, 3, 5]> : tensor<3xi32> as memref<3xi32>
    ```
  }];
  let arguments = (ins ElementsAttr:$values);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "$values `as` type($result) attr-dict";
  let hasVerifier = 1;
}

def Sarek_WidenOp : Sarek_Op<"widen",
    [Pure, Sarek_Core, Sarek_Internal, Sarek_Cost<"Free">]> {
  let summary = "core form: extends a number that is not negative";
  let description = [{
    Sign-extends an `i32` that is not negative in any thread that uses the
    result, such as an id or a subscript. Consecutive values then stay
    consecutive. `arith.extsi` does not promise that, as an `i32` may wrap.

    ```mlir
    %wide = sarek.widen %i
    ```
  }];
  let arguments = (ins I32:$value);
  let results = (outs I64:$result);
  let assemblyFormat = "$value attr-dict";
  let hasFolder = 1;
}

def Sarek_ApproxOp : Sarek_Op<"approx", [Pure, Sarek_Core, Sarek_Internal]> {
  let summary = "GPU: one of the device's approximate instructions";
  let description = [{
    The math library builds on these where a device has them. Their errors are
    those of PTX's `.approx.f32` instructions. With `flush`, denormal operands
    and results count as zero, which saves the scaling around the instruction.

    ```mlir
    %y = sarek.approx exp2 flush %x
    ```
  }];
  let arguments = (ins Sarek_Approximation:$function, UnitAttr:$flush,
                       F32:$value);
  let results = (outs F32:$result);
  let assemblyFormat = "$function (`flush` $flush^)? $value attr-dict";
}

def Sarek_UnwrapOp : Sarek_Op<"unwrap", [Pure]> {
  let summary = "a variant's tag, and its bytes read as each payload";
  let description = [{
    A `sarek.match` becomes this op, followed by branches on the tag. After the
    tag, there is one result for each case that has a payload.
  }];
  let arguments = (ins Sarek_VariantType:$variant);
  let results = (outs I32:$tag, Variadic<AnyType>:$payloads);
  let assemblyFormat = [{
    $variant attr-dict `:` type($variant) (`->` type($payloads)^)?
  }];
}

def Sarek_CheckOp : Sarek_Op<"check", [Sarek_Pinned, Sarek_Core, Sarek_Internal]> {
  let summary = "core form: a possible fault, before faults are lowered";
  let description = [{
    Faults unless the condition holds. A bounds check records the index and the
    size of the axis.

    ```mlir
    sarek.check bounds %inside, "axis 0" (%i, %size)
    ```
  }];
  let arguments = (ins Sarek_FaultKind:$kind, I1:$condition, StrAttr:$message,
                       Variadic<I64>:$details);
  let assemblyFormat = [{
    $kind $condition `,` $message (` ` `(` $details^ `)`)? attr-dict
  }];
}

def Sarek_GuardOp : Sarek_Op<"guard",
    [Pure, Sarek_Core, Sarek_Internal, Sarek_Cost<"Free">]> {
  let summary = "core form: the index of an access that a check may forbid";
  let description = [{
    Gives the index. An access that takes the result as its index, directly or
    through further guards, happens only if the condition holds. Otherwise it gives
    zero. A `sarek.check` of the same condition reports the fault.

    ```mlir
    %at = sarek.guard %i if %inside
    ```
  }];
  let arguments = (ins I64:$index, I1:$condition);
  let results = (outs I64:$result);
  let assemblyFormat = "$index `if` $condition attr-dict";
  let hasFolder = 1;
}

def Sarek_LikelyOp : Sarek_Op<"likely",
    [Pure, Sarek_Core, Sarek_Internal, Sarek_Cost<"Free">]> {
  let summary = "core form: a condition that nearly always holds";
  let description = [{
    Gives the condition. The cost models leave out the other side of a branch on
    the result, and CPU code keeps that side out of the way.

    ```mlir
    %usually = sarek.likely %inside
    ```
  }];
  let arguments = (ins I1:$condition);
  let results = (outs I1:$result);
  let assemblyFormat = "$condition attr-dict";
  let hasFolder = 1;
}

def Sarek_NativeOp : Sarek_Op<"native",
    [SingleBlockImplicitTerminator<"YieldOp">, NoRegionArguments, Sarek_Core,
     Sarek_Internal, Sarek_Intrinsic, Sarek_Ordering]> {
  let summary = "core form: an inlined call of a user's intrinsic";
  let description = [{
    The region is the portable body, and `bodies` holds those for single back
    ends. The inputs are the arguments that such a body receives. Once the back
    end is known, the op is replaced by its region, or keeps only that back
    end's body.
  }];
  let arguments = (ins StrAttr:$intrinsic, Sarek_Convergence:$convergence,
                       DictionaryAttr:$bodies, Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $convergence $intrinsic `(` $inputs `)` $bodies `:`
    functional-type($inputs, $outputs) $region attr-dict
  }];
}

def Sarek_ThreadsOp : Sarek_Op<"threads", [RecursiveMemoryEffects,
    NoTerminator, SingleBlock, NoRegionArguments, Sarek_Internal]> {
  let summary = "CPU: runs a region for each thread of the block";
  let description = [{
    After a kernel is split at its barriers, its body runs once for a block, and
    only these regions know a thread. They run for the threads whose x id lies
    in the range, in any order.

    ```mlir
    sarek.threads %zero to %size {
      %t = sarek.thread_id x : i32
    }
    ```
  }];
  let arguments = (ins I32:$begin, I32:$end);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$begin `to` $end $region attr-dict";
}

def Sarek_InstructionOp : Sarek_Op<"instruction", [Sarek_Core, Sarek_Internal,
    Sarek_Ordering, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "GPU: an instruction that one back end has chosen for a tile";
  let description = [{
    For CUDA the text is PTX, in which `$0`, `$1`, ... are the results and then the
    inputs. For Vulkan it is the name of an op of the `spirv` dialect. The first
    `tied` inputs are updated in place, and become the results. A `pure`
    instruction only computes its results.

    ```mlir
    %pair = sarek.instruction pure "cvt.rn.bf16x2.f32 $0, $2, $1;"(%x, %y)
        : (f32, f32) -> i32
    ```
  }];
  let arguments = (ins StrAttr:$text, Variadic<AnyType>:$inputs, UnitAttr:$pure,
                       DefaultValuedAttr<I32Attr, "0">:$tied);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    (`pure` $pure^)? $text `(` $inputs `)` attr-dict `:`
    functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

def Sarek_AddressOp : Sarek_Op<"address",
    [NoMemoryEffect, Sarek_Core, Sarek_Internal, Sarek_Access]> {
  let summary = "GPU: where an element lies, for a `sarek.instruction`";
  let description = [{
    An instruction may read an argument through its address, and may also write a
    shared array.

    ```mlir
    %at = sarek.address %a[%i] : memref<?xbf16>
    ```
  }];
  let arguments = (ins MemRefRankOf<[AnyType], [1]>:$buffer, I64:$index);
  let results = (outs I64:$result);
  let assemblyFormat = "$buffer `[` $index `]` attr-dict `:` type($buffer)";
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getIndicesMutable() { return getIndexMutable(); }
    bool writesBuffer() { return getBuffer().getDefiningOp() != nullptr; }
  }];
}
