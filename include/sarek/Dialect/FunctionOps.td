// Kernels, functions, calls and module constants.

class Sarek_FunctionOp<string mnemonic> : Sarek_Op<mnemonic, [
    FunctionOpInterface, IsolatedFromAbove, AutomaticAllocationScope,
    NoTerminator, SingleBlock, HasParent<"::mlir::ModuleOp">]> {
  dag common = (ins SymbolNameAttr:$sym_name,
                    TypeAttrOf<FunctionType>:$function_type,
                    OptionalAttr<Sarek_TypeParams>:$type_params,
                    OptionalAttr<StrAttr>:$sym_visibility,
                    OptionalAttr<DictArrayAttr>:$arg_attrs,
                    OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region MaxSizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Region *getCallableRegion() {
      return isExternal() ? nullptr : &getRegion();
    }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
    bool isDeclaration() { return isExternal(); }
  }];
}

def Sarek_KernelOp : Sarek_FunctionOp<"kernel"> {
  let summary = "the program of one thread of a launch";
  let description = [{
    Arguments are numbers, aggregates, and memrefs of any rank with an identity
    or strided layout. Buffers may overlap. An integer argument, or a buffer of
    integers, with the attribute `sarek.unsigned` takes only unsigned data.

    `block` fixes the block's size; without it, each launch chooses one.
    `warp_size` states the warp size that the kernel was written for, and devices
    refuse any but 32. Type parameters are inferred from the arguments of a
    launch. A thread that reaches the end of the body returns.

    ```mlir
    sarek.kernel @fill(%out: memref<?xf32>, %v: f32) block [256, 1, 1] {
      %i = sarek.global_id x
      memref.store %v, %out[%i] : memref<?xf32>
      sarek.return
    }
    ```
  }];
  let arguments = !con(common, (ins OptionalAttr<DenseI32ArrayAttr>:$block,
                                    OptionalAttr<I32Attr>:$warp_size));
}

def Sarek_FuncOp : Sarek_FunctionOp<"func"> {
  let summary = "a function that kernels call";
  let description = [{
    A function may have type parameters, each constrained to `any`, `number`,
    `integer` or `float`. Every path through a function with results ends in
    `sarek.return`. A `private` function without a body is defined by another
    module.

    Tail calls, mutual ones too, become loops. Any other recursion needs
    `max_depth`, the most calls that may be active at once, and must not
    synchronize. A call that would exceed that depth is a fault.

    `intrinsic` gives the function a convergence class, which the convergence
    check takes on trust. The body is then the portable implementation, and
    `native` may hold others for single back ends: inline PTX under `cuda`, and
    OpenCL C statements under `opencl`. In both, `$0`, `$1`, ... are the results
    and then the arguments.

    ```mlir
    sarek.func @twice<T: number>(%x: !sarek.var<T>) -> !sarek.var<T> {
      %y = sarek.binary add %x, %x : !sarek.var<T>
      sarek.return %y : !sarek.var<T>
    }
    ```
  }];
  let arguments = !con(common, (ins OptionalAttr<I32Attr>:$max_depth,
                                    OptionalAttr<Sarek_Convergence>:$intrinsic,
                                    OptionalAttr<DictionaryAttr>:$native));
}

def Sarek_CallOp : Sarek_Op<"call",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "calls a function";
  let description = [{
    Calls a `sarek.func` or a `func.func`. Type arguments are inferred from the
    types of the operands and results, unless they are given. Values are
    signless, so an inferred integer is signed: name `ui32` to get unsigned
    arithmetic.

    ```mlir
    %a = sarek.call @twice(%x) : (f32) -> f32
    %b = sarek.call @gcd<ui32>(%m, %n) : (i32, i32) -> i32
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee,
                       OptionalAttr<TypeArrayAttr>:$type_args,
                       Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $callee `` custom<TypeArguments>($type_args) `(` $inputs `)` attr-dict `:`
    functional-type($inputs, $outputs)
  }];
}

def Sarek_ConstOp : Sarek_Op<"const", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "a named number";
  let description = [{
    A `private` constant without a value is defined by another module. For a
    table of numbers, use a constant `memref.global`.

    ```mlir
    sarek.const @gravity : f32 = 9.81 : f32
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       OptionalAttr<StrAttr>:$sym_visibility, TypeAttr:$type,
                       OptionalAttr<TypedAttrInterface>:$value);
  let assemblyFormat = [{
    `` custom<Visibility>($sym_visibility) $sym_name `:` $type (`=` $value^)?
    attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    bool isDeclaration() { return !getValue(); }
  }];
}

def Sarek_GetConstOp : Sarek_Op<"get_const",
    [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "the value of a `sarek.const`";
  let description = [{
    ```mlir
    %g = sarek.get_const @gravity : f32
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$name);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$name attr-dict `:` type($result)";
}
