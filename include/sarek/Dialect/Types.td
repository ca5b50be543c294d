// Type variables, aggregates and tiles.

#ifndef SAREK_TYPES_TD
#define SAREK_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "sarek/Dialect/Base.td"

class Sarek_Type<string name, string typeMnemonic>
    : TypeDef<Sarek_Dialect, name, [MemRefElementTypeInterface]> {
  let mnemonic = typeMnemonic;
  let hasCustomAssemblyFormat = 1;
}

def Sarek_VarType : Sarek_Type<"Var", "var"> {
  let summary = "type variable";
  let description = [{
    Stands for a type parameter of the enclosing function or kernel.

    ```mlir
    memref<?x!sarek.var<T>>
    ```
  }];
  let parameters = (ins "::mlir::StringAttr":$name);
}

def Sarek_TupleType : Sarek_Type<"Tuple", "tuple"> {
  let summary = "tuple";
  let description = [{
    A record whose fields are known by their position.

    ```mlir
    !sarek.tuple<i32, f64>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$members);
  let genVerifyDecl = 1;
}

def Sarek_RecordType : Sarek_Type<"Record", "record"> {
  let summary = "record";
  let description = [{
    Named fields, laid out as in a C struct or a NumPy dtype with `align=True`.
    A field may have an unsigned type such as `ui8`; its values are signless
    all the same. Records are values: assignment copies them.

    ```mlir
    !sarek.record<Particle, position: !sarek.array<3 x f32>, kind: ui8>
    ```
  }];
  let parameters = (ins "::mlir::StringAttr":$name,
                        ArrayRefParameter<"::mlir::StringAttr">:$names,
                        ArrayRefParameter<"::mlir::Type">:$members);
  let genVerifyDecl = 1;
}

def Sarek_ArrayType : Sarek_Type<"Array", "array"> {
  let summary = "fixed-size array";
  let description = [{
    An array that is a value. It may be indexed by a run-time value.

    ```mlir
    !sarek.array<4 x f32>
    ```
  }];
  let parameters = (ins "int64_t":$size, "::mlir::Type":$element);
  let genVerifyDecl = 1;
}

def Sarek_VariantType : Sarek_Type<"Variant", "variant"> {
  let summary = "variant";
  let description = [{
    One of several cases, each with an optional payload. In memory it is an
    `i32` tag, the position of the case, followed by a union of the payloads.

    ```mlir
    !sarek.variant<Shape, circle: f32, box: !sarek.tuple<f32, f32>, empty>
    ```
  }];
  // A case without a payload holds the `none` type.
  let parameters = (ins "::mlir::StringAttr":$name,
                        ArrayRefParameter<"::mlir::StringAttr">:$names,
                        ArrayRefParameter<"::mlir::Type">:$members);
  let genVerifyDecl = 1;
}

def Sarek_TileType : TypeDef<Sarek_Dialect, "Tile"> {
  let mnemonic = "tile";
  let summary = "tile";
  let description = [{
    A matrix of numbers that a whole block holds, with at most 262,144 elements. It
    is a value, which branches, loops and calls may pass on, but it cannot be an
    argument of a kernel, an element of an array or a member of an aggregate. As in
    a record, the elements may have an unsigned type such as `ui8`, and are signless
    all the same when an op takes them out.

    ```mlir
    !sarek.tile<128x64xbf16>
    ```
  }];
  let parameters = (ins "int64_t":$rows, "int64_t":$columns,
                        "::mlir::Type":$element);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The signless type of an element.
    ::mlir::Type getValueType() const;
    int64_t getSize(unsigned axis) const { return axis ? getColumns() : getRows(); }
    TileType withShape(int64_t rows, int64_t columns) const {
      return get(getContext(), rows, columns, getElement());
    }
    TileType withSize(unsigned axis, int64_t size) const {
      return axis ? withShape(getRows(), size) : withShape(size, getColumns());
    }
    TileType withElement(::mlir::Type element) const {
      return get(getContext(), getRows(), getColumns(), element);
    }
    TileType transposed() const { return withShape(getColumns(), getRows()); }
  }];
}

def Sarek_Id : AnyTypeOf<[Index, I32]>;
def Sarek_Subscript : AnyTypeOf<[Index, I64]>;
def Sarek_Aggregate
    : AnyTypeOf<[Sarek_TupleType, Sarek_RecordType, Sarek_ArrayType]>;

#endif // SAREK_TYPES_TD
