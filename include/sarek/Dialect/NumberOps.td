// Arithmetic on type variables, and math functions.

def Sarek_LiteralOp : Sarek_Op<"literal", [Pure, Sarek_Generic]> {
  let summary = "a constant of a type variable";
  let description = [{
    The value is converted as by `sarek.cast` from `i64` or `f64`.

    ```mlir
    %two = sarek.literal 2 as !sarek.var<T>
    ```
  }];
  let arguments = (ins AnyAttrOf<[I64Attr, F64Attr]>:$value, TypeAttr:$type);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    custom<Literal>($value) `as` custom<NumberType>($type, type($result))
    attr-dict
  }];
  let hasVerifier = 1;
}

def Sarek_BinaryOp : Sarek_Op<"binary",
    [Pure, SameOperandsAndResultType, Sarek_Generic]> {
  let summary = "arithmetic on a type variable";
  let description = [{
    `add`, `sub`, `mul`, `div`, `rem`, `min`, `max` and `pow` work on any number;
    `and`, `or`, `xor`, `shl`, `shr` and `mul_hi` on integers. The type decides
    between signed, unsigned and float arithmetic, and may also be a concrete
    one, such as `ui32`. `div` and `rem` round towards zero. An integer to a
    negative power is 0, unless it is 1 or -1.

    ```mlir
    %r = sarek.binary rem %a, %b : !sarek.var<T>
    ```
  }];
  let arguments = (ins Sarek_BinaryKind:$kind, AnyType:$lhs, AnyType:$rhs,
                       TypeAttr:$type);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $kind $lhs `,` $rhs attr-dict `:` custom<NumberType>($type, type($result))
  }];
  let hasVerifier = 1;
}

def Sarek_UnaryOp : Sarek_Op<"unary",
    [Pure, SameOperandsAndResultType, Sarek_Generic]> {
  let summary = "an operation on one value of a type variable";
  let description = [{
    `neg` and `abs` work on any number; `not`, `popcount`, `clz` and `ctz` on
    integers. `clz` and `ctz` of zero give the width.

    ```mlir
    %m = sarek.unary abs %a : !sarek.var<T>
    ```
  }];
  let arguments = (ins Sarek_UnaryKind:$kind, AnyType:$value, TypeAttr:$type);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $kind $value attr-dict `:` custom<NumberType>($type, type($result))
  }];
  let hasVerifier = 1;
}

def Sarek_CompareOp : Sarek_Op<"compare", [Pure, SameTypeOperands, Sarek_Generic]> {
  let summary = "compares two values of a type variable";
  let description = [{
    The relations are `eq`, `ne`, `lt`, `le`, `gt` and `ge`. With a NaN, only
    `ne` holds.

    ```mlir
    %less = sarek.compare lt %a, %b : !sarek.var<T>
    ```
  }];
  let arguments = (ins Sarek_Relation:$relation, AnyType:$lhs, AnyType:$rhs,
                       TypeAttr:$type);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    $relation $lhs `,` $rhs attr-dict `:` custom<NumberType>($type, type($lhs))
  }];
  let hasVerifier = 1;
}

def Sarek_CastOp : Sarek_Op<"cast", [Pure, Sarek_Generic]> {
  let summary = "converts between any two number types";
  let description = [{
    Integers are extended by the signedness of the source, or truncated. A float
    becomes an integer by rounding towards zero and saturating; NaN gives 0.
    `i1` is 0 or 1, and any number other than zero becomes true.

    ```mlir
    %f = sarek.cast %a : !sarek.var<T> to f32
    ```
  }];
  let arguments = (ins AnyType:$value, TypeAttr:$from, TypeAttr:$to);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $value attr-dict `:` custom<NumberType>($from, type($value)) `to`
    custom<NumberType>($to, type($result))
  }];
  let hasVerifier = 1;
}

def Sarek_MathOp : Sarek_Op<"math",
    [Pure, Sarek_Core, Sarek_Intrinsic, Sarek_Cost<"MathFunction">]> {
  let summary = "a math function";
  let description = [{
    Works on floats and on type variables that are floats, and covers functions
    that the `math` dialect lacks. `ldexp` takes an `i32` exponent; `frexp` gives
    a fraction and an `i32` exponent. The op is never folded, so a constant
    operand gives the same bits as a run-time one. `fastmath<afn>` permits a
    device's faster, less accurate instruction.

    ```mlir
    %h = sarek.math hypot %x, %y : f32
    %fraction, %exponent = sarek.math frexp %x : f64
    ```
  }];
  let arguments = (ins Sarek_MathFunction:$function, Variadic<AnyType>:$inputs,
      DefaultValuedAttr<Arith_FastMathAttr,
                        "::mlir::arith::FastMathFlags::none">:$fastmath);
  let results = (outs Variadic<AnyType>:$outputs);
  let builders = [OpBuilder<(ins "::sarek::MathFunction":$function,
                                 "::mlir::ValueRange":$inputs)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}
