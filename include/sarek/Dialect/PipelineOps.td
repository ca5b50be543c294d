// Pipelines: host programs of launches.

def Sarek_PipelineOp : Sarek_FunctionOp<"pipeline"> {
  let summary = "a host program of launches";
  let description = [{
    Takes the arguments that a kernel may take, and launches kernels over them
    and over temporaries, in order. The host computes sizes and scalars with
    `arith`, takes views of arrays, and may branch and loop with `scf.if` and
    `scf.for`. It never reads or writes an array's contents.

    `unfused` turns fusion off, so that every launch runs as it is written.

    ```mlir
    sarek.pipeline @chain(%out: memref<?xf32>, %x: memref<?xf32>, %blocks: index) {
      %zero = arith.constant 0 : index
      %n = memref.dim %x, %zero : memref<?xf32>
      %t = sarek.temp(%n) : memref<?xf32>
      sarek.launch @double grid [%blocks] block [256] (%t, %x) : memref<?xf32>, memref<?xf32>
      sarek.launch @plus_one grid [%blocks] block [256] (%out, %t) : memref<?xf32>, memref<?xf32>
    }
    ```
  }];
  let arguments = !con(common, (ins UnitAttr:$unfused));
}

def Sarek_TempOp : Sarek_Op<"temp"> {
  let summary = "an array that only the launches of a pipeline see";
  let description = [{
    The array is dense and row-major, and the op has an operand for each dynamic
    size. The contents start undefined each time the op runs. The array occupies
    memory from the first launch that takes it to the last one, and none at all
    if fusion leaves no such launch.

    ```mlir
    %t = sarek.temp(%rows) : memref<?x4xf32>
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "(`(` $sizes^ `)`)? attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Sarek_LaunchOp : Sarek_Op<"launch", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "runs a kernel, after the pipeline's earlier launches";
  let description = [{
    The grid and the block have one to three sizes, each a number or an `index`.
    Without `block`, the kernel must fix its own. An array may have a type that
    is more exact than the kernel's parameter: a static size for a dynamic one,
    or a dense layout for a strided one.

    Type arguments are inferred unless they are given. An inferred integer is
    unsigned if it comes from an argument marked `sarek.unsigned`.

    ```mlir
    sarek.launch @fill<ui32> grid [%blocks, 2] block [64] (%out, %v) : memref<?xi32>, i32
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel,
                       OptionalAttr<TypeArrayAttr>:$type_args,
                       Variadic<Index>:$grid, DenseI64ArrayAttr:$static_grid,
                       Variadic<Index>:$block,
                       OptionalAttr<DenseI64ArrayAttr>:$static_block,
                       Variadic<AnyType>:$inputs);
  // An empty `block` leaves the choice to the kernel.
  let builders = [OpBuilder<(ins "::llvm::StringRef":$kernel,
                                 "::llvm::ArrayRef<::mlir::OpFoldResult>":$grid,
                                 "::llvm::ArrayRef<::mlir::OpFoldResult>":$block,
                                 "::mlir::ValueRange":$inputs)>];
  let assemblyFormat = [{
    $kernel `` custom<TypeArguments>($type_args)
    `grid` custom<DynamicIndexList>($grid, $static_grid)
    (`block` custom<DynamicIndexList>($block, $static_block)^)?
    ` ` `(` $inputs `)` attr-dict (`:` type($inputs)^)?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Each gives three sizes. A launch without a block takes that of `callee`.
    ::llvm::SmallVector<::mlir::OpFoldResult, 3> getGridSizes();
    ::llvm::SmallVector<::mlir::OpFoldResult, 3> getBlockSizes(KernelOp callee);
    /// The type arguments, given or inferred, after checking the inputs.
    ::llvm::FailureOr<::llvm::SmallVector<::mlir::Type>>
    getTypeArguments(KernelOp callee);
  }];
}

def Sarek_DisjointOp : Sarek_Op<"disjoint", [Pure]> {
  let summary = "whether an array overlaps neither itself nor others";
  let description = [{
    The result is true only if no two elements of the first array share a byte,
    and none shares one with any of the other arrays. It may be false for arrays
    that interleave without overlapping. Fusion tests it before a fused launch.

    ```mlir
    %alone = sarek.disjoint %out : memref<?xf32> from %x, %y : memref<?xf32>, memref<?xi8>
    ```
  }];
  let arguments = (ins AnyMemRef:$array, Variadic<AnyMemRef>:$others);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    $array attr-dict `:` type($array) (`from` $others^ `:` type($others))?
  }];
}
