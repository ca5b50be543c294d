// Tiles: two-dimensional values that a whole block holds.

// Every thread of the block must reach the op, and bring the same operands.
class Sarek_TileOp<string mnemonic, list<Trait> traits = []>
    : Sarek_Op<mnemonic, [Sarek_Tiled, Sarek_Intrinsic, Sarek_BlockWide,
                          Sarek_SameInBlock] # traits> {
  let hasVerifier = 1;
}

def Sarek_TileLoadOp : Sarek_TileOp<"tile_load", [Sarek_Pinned, Sarek_Ordering]> {
  let summary = "reads a tile from a two-dimensional view";
  let description = [{
    The two indices are those of the tile's first element. They may be negative,
    and do not count from the end. An element that lies outside the view is the
    `fill` value, or zero without one. The view may have any strides, and may be a
    shared array or a constant table, but not a local array. The op acts as a
    barrier before and after it reads.

    ```mlir
    %t = sarek.tile_load %a[%i, %k] : memref<?x?xbf16> -> !sarek.tile<128x64xbf16>
    %u = sarek.tile_load %x[%i, %k] fill %low : memref<?x?xf32> -> !sarek.tile<8x8xf32>
    ```
  }];
  let arguments = (ins MemRefRankOf<[AnyType], [2]>:$view, Index:$row,
                       Index:$column, Optional<AnyType>:$fill);
  let results = (outs Sarek_TileType:$result);
  let assemblyFormat = [{
    $view `[` $row `,` $column `]` (`fill` $fill^)? attr-dict `:` type($view)
    `->` qualified(type($result))
    `` custom<FillType>(ref(type($view)), ref($fill), type($fill))
  }];
}

def Sarek_TileStoreOp : Sarek_TileOp<"tile_store", [Sarek_Pinned, Sarek_Ordering]> {
  let summary = "writes a tile to a two-dimensional view";
  let description = [{
    The indices work as those of `sarek.tile_load`. Elements that lie outside the
    view are not written. The op acts as a barrier before and after it writes.

    ```mlir
    sarek.tile_store %t, %c[%i, %j] : !sarek.tile<128x256xf32> -> memref<?x?xf32>
    ```
  }];
  let arguments = (ins Sarek_TileType:$value, MemRefRankOf<[AnyType], [2]>:$view,
                       Index:$row, Index:$column);
  let assemblyFormat = [{
    $value `,` $view `[` $row `,` $column `]` attr-dict `:`
    qualified(type($value)) `->` type($view)
  }];
}

def Sarek_TileFullOp : Sarek_TileOp<"tile_full", [NoMemoryEffect, Sarek_Expands,
    TypesMatchWith<"the value is an element of the result", "result", "value",
                   "::llvm::cast<::sarek::TileType>($_self).getValueType()">]> {
  let summary = "a tile whose elements are all one number";
  let description = [{
    ```mlir
    %zeros = sarek.tile_full %zero : !sarek.tile<128x256xf32>
    ```
  }];
  let arguments = (ins AnyType:$value);
  let results = (outs Sarek_TileType:$result);
  let assemblyFormat = "$value attr-dict `:` qualified(type($result))";
  let hasVerifier = 0;
}

def Sarek_TileIotaOp : Sarek_TileOp<"tile_iota", [NoMemoryEffect, Sarek_Core]> {
  let summary = "a tile of each element's index on one axis";
  let description = [{
    Axis 0 gives the row, and axis 1 the column. The elements are integers of 32
    or 64 bits.

    ```mlir
    %columns = sarek.tile_iota 1 : !sarek.tile<1x64xi32>
    ```
  }];
  let arguments = (ins I32Attr:$axis);
  let results = (outs Sarek_TileType:$result);
  let assemblyFormat = "$axis attr-dict `:` qualified(type($result))";
}

def Sarek_TileMapOp : Sarek_TileOp<"tile_map", [RecursiveMemoryEffects,
    SingleBlockImplicitTerminator<"YieldOp">, Sarek_Core]> {
  let summary = "computes a tile element by element";
  let description = [{
    The region gets one element of each input, and yields the result's. On each
    axis an input has the result's size, or else size 1, and is then repeated. The
    region holds only arithmetic and math functions. It may use numbers from
    outside, on which the block's threads must agree.

    ```mlir
    %y = sarek.tile_map(%x, %bias)
        : (!sarek.tile<64x32xf32>, !sarek.tile<1x32xf32>) -> !sarek.tile<64x32xf32> {
    ^bb0(%a: f32, %b: f32):
      %sum = math.fma %a, %scale, %b : f32
      sarek.yield %sum : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Sarek_TileType>:$inputs);
  let results = (outs Sarek_TileType:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `(` $inputs `)` `:` functional-type($inputs, $result) $region attr-dict
  }];
}

def Sarek_TileTransposeOp
    : Sarek_TileOp<"tile_transpose", [NoMemoryEffect, Sarek_Core]> {
  let summary = "swaps a tile's rows and columns";
  let description = [{
    It costs nothing if the tile comes straight from a load.

    ```mlir
    %t = sarek.tile_transpose %k : !sarek.tile<64x128xf16> -> !sarek.tile<128x64xf16>
    ```
  }];
  let arguments = (ins Sarek_TileType:$value);
  let results = (outs Sarek_TileType:$result);
  let assemblyFormat = [{
    $value attr-dict `:` qualified(type($value)) `->` qualified(type($result))
  }];
}

def Sarek_TileMatmulOp : Sarek_TileOp<"tile_matmul", [NoMemoryEffect, Sarek_Core,
    AllTypesMatch<["total", "result"]>]> {
  let summary = "adds the matrix product of two tiles to a third";
  let description = [{
    | both operands are | `total` and the result are |
    | --- | --- |
    | `f16`, `bf16` or `f32` | `f32` |
    | `f64` | `f64` |
    | `i8` or `ui8`, which may be mixed | `i32`, which wraps |

    The order and the rounding of the sum belong to the device, but are the same
    on every run and under every plan. No operand loses bits, so `f32` is never
    computed as `tf32`.

    ```mlir
    %next = sarek.tile_matmul %a, %b, %total
        : !sarek.tile<128x64xbf16>, !sarek.tile<64x256xbf16> -> !sarek.tile<128x256xf32>
    ```
  }];
  let arguments = (ins Sarek_TileType:$lhs, Sarek_TileType:$rhs,
                       Sarek_TileType:$total);
  let results = (outs Sarek_TileType:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $total attr-dict `:` qualified(type($lhs)) `,`
    qualified(type($rhs)) `->` qualified(type($result))
  }];
}

def Sarek_TileReduceOp : Sarek_TileOp<"tile_reduce",
    [NoMemoryEffect, Sarek_Core, Sarek_Combining]> {
  let summary = "combines a tile's elements along one axis";
  let description = [{
    The result keeps the axis, with size 1. `min` and `max` ignore NaNs, and compare
    elements of an unsigned type as unsigned. Floats of 16 bits are combined in
    `f32`, and rounded once. The order belongs to the device, but is the same on
    every run and under every plan.

    ```mlir
    %sums = sarek.tile_reduce add %t axis 1
        : !sarek.tile<64x32xf32> -> !sarek.tile<64x1xf32>
    ```
  }];
  let arguments = (ins Sarek_Combiner:$combiner, Sarek_TileType:$value,
                       I32Attr:$axis);
  let results = (outs Sarek_TileType:$result);
  let assemblyFormat = [{
    $combiner $value `axis` $axis attr-dict `:` qualified(type($value)) `->`
    qualified(type($result))
  }];
}

// The window's numbers are in the order of `TileWindow`.
class Sarek_FlatTileOp<string mnemonic> : Sarek_TileOp<mnemonic,
    [Sarek_Pinned, Sarek_Ordering, Sarek_Core, Sarek_Internal, Sarek_Access]> {
  dag window = (ins MemRefRankOf<[AnyType], [1]>:$buffer, I64:$offset,
                    I64:$rows, I64:$columns, I64:$row_stride, I64:$column_stride,
                    I64:$row, I64:$column, I1:$valid);
  string windowFormat = [{
    $buffer `[` $offset `]` `size` `[` $rows `,` $columns `]`
    `stride` `[` $row_stride `,` $column_stride `]` `at` `[` $row `,` $column `]`
    `if` $valid
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getIndicesMutable() { return getOffsetMutable(); }
  }];
}

def Sarek_TileReadOp : Sarek_FlatTileOp<"tile_read"> {
  let summary = "core form: `sarek.tile_load` on a one-dimensional buffer";
  let description = [{
    The view starts at an index of the buffer, and has the given sizes and strides.
    If the condition is false, a check of the view has failed, and it counts as
    empty. The op is no barrier; those of the load stand beside it.

    ```mlir
    %t = sarek.tile_read %a[%first] size [%m, %n] stride [%n, %one] at [%i, %k]
        if %valid fill %zero : memref<?xf32>, f32 -> !sarek.tile<64x32xf32>
    ```
  }];
  let arguments = !con(window, (ins AnyType:$fill));
  let results = (outs Sarek_TileType:$result);
  let assemblyFormat = windowFormat # [{
    `fill` $fill attr-dict `:` type($buffer) `,` type($fill) `->`
    qualified(type($result))
  }];
}

def Sarek_TileWriteOp : Sarek_FlatTileOp<"tile_write"> {
  let summary = "core form: `sarek.tile_store` on a one-dimensional buffer";
  let description = [{
    The view is given as for `sarek.tile_read`.

    ```mlir
    sarek.tile_write %t, %c[%first] size [%m, %n] stride [%n, %one] at [%i, %j]
        if %valid : !sarek.tile<64x32xf32> -> memref<?xf32>
    ```
  }];
  let arguments = !con(window, (ins Sarek_TileType:$value));
  let assemblyFormat = "$value `,`" # windowFormat # [{
    attr-dict `:` qualified(type($value)) `->` type($buffer)
  }];
}
