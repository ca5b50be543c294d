// Tuples, records, arrays and variants.

def Sarek_PackOp : Sarek_Op<"pack", [Pure, Sarek_Cost<"Free">]> {
  let summary = "makes a tuple, record or array from its members";
  let description = [{
    ```mlir
    %p = sarek.pack %x, %y : !sarek.record<Point, x: f32, y: f32>
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$members);
  let results = (outs Sarek_Aggregate:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

// A path holds a string for a field, an integer for a position, and a unit
// attribute for each of the dynamic `positions`.
class Sarek_PathOp<string mnemonic, list<Trait> traits = []>
    : Sarek_Op<mnemonic, traits> {
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Sarek_GetOp : Sarek_PathOp<"get", [Pure, Sarek_Cost<"Free">]> {
  let summary = "a member of an aggregate";
  let description = [{
    The path names a field of a record by a string, and a member of a tuple or
    array by its position. A position in an array may be a run-time `index`.

    ```mlir
    %z = sarek.get %particle["position", 2] : !Particle
    ```
  }];
  let arguments = (ins Sarek_Aggregate:$aggregate, ArrayAttr:$path,
                       Variadic<Index>:$positions);
  let results = (outs AnyType:$result);
}

def Sarek_SetOp : Sarek_PathOp<"set",
    [Pure, AllTypesMatch<["aggregate", "result"]>, Sarek_Cost<"Free">]> {
  let summary = "a copy of an aggregate with one member replaced";
  let description = [{
    ```mlir
    %moved = sarek.set %z, %particle["position", %axis] : !Particle
    ```
  }];
  let arguments = (ins AnyType:$value, Sarek_Aggregate:$aggregate,
                       ArrayAttr:$path, Variadic<Index>:$positions);
  let results = (outs Sarek_Aggregate:$result);
}

def Sarek_LoadMemberOp
    : Sarek_PathOp<"load_member", [AttrSizedOperandSegments, Sarek_Access]> {
  let summary = "reads one member of an element of a buffer";
  let description = [{
    Unlike `memref.load`, it does not touch the other members, which other
    threads may be writing.

    ```mlir
    %mass = sarek.load_member %particles[%i]["mass"] : memref<?x!Particle>
    ```
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$buffer,
                       Variadic<Index>:$indices, ArrayAttr:$path,
                       Variadic<Index>:$positions);
  let results = (outs AnyType:$result);
}

def Sarek_StoreMemberOp
    : Sarek_PathOp<"store_member", [AttrSizedOperandSegments, Sarek_Access]> {
  let summary = "writes one member of an element of a buffer";
  let description = [{
    ```mlir
    sarek.store_member %mass, %particles[%i]["mass"] : memref<?x!Particle>
    ```
  }];
  let arguments = (ins AnyType:$value, Arg<AnyMemRef, "", [MemWrite]>:$buffer,
                       Variadic<Index>:$indices, ArrayAttr:$path,
                       Variadic<Index>:$positions);
}

def Sarek_WrapOp : Sarek_Op<"wrap", [Pure]> {
  let summary = "makes a variant from a case and its payload";
  let description = [{
    ```mlir
    %round = sarek.wrap circle(%radius) : !Shape
    %nothing = sarek.wrap empty : !Shape
    ```
  }];
  let arguments = (ins StrAttr:$label, Optional<AnyType>:$payload);
  let results = (outs Sarek_VariantType:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Sarek_MatchOp : Sarek_Op<"match",
    [RecursiveMemoryEffects, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "branches on the case of a variant";
  let description = [{
    Each case of the type needs an arm, unless a `default` arm comes last. An
    arm receives its case's payload. If a variant read from memory has a tag
    that names no case, the last arm runs. Several result types are written in
    parentheses: `-> (f32, i1)`.

    ```mlir
    %area = sarek.match %shape : !Shape -> f32
    case circle(%r) {
      %a = arith.mulf %r, %r : f32
      sarek.yield %a : f32
    }
    default {
      sarek.yield %zero : f32
    }
    ```
  }];
  let arguments = (ins Sarek_VariantType:$variant, StrArrayAttr:$labels);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region VariadicRegion<SizedRegion<1>>:$arms);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}
