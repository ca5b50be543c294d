// Loops, early exits and faults.

// An exit is not a terminator, so that it can stand in the regions of `scf`.
// It declares no effects, which makes upstream passes assume any.
class Sarek_ExitOp<string mnemonic> : Sarek_Op<mnemonic> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict `` custom<ExitValues>($values, type($values))";
  let hasVerifier = 1;
}

def Sarek_ReturnOp : Sarek_ExitOp<"return"> {
  let summary = "leaves the kernel or function";
  let description = [{
    May stand at any depth of branches and loops, but not inside a superstep.
    Whatever follows it in its block never runs; a yield there can take its
    values from `sarek.undef`.

    ```mlir
    scf.if %outside {
      sarek.return
    }
    ```
  }];
}

def Sarek_LoopOp : Sarek_Op<"loop", [NoTerminator, SingleBlock]> {
  let summary = "a loop that ends by `sarek.break` or `sarek.return`";
  let description = [{
    On the first trip the body receives the initial values, and on each later
    trip the values of the `sarek.continue` that started it. The results are the
    values of the `sarek.break` that ends the loop. If the loop carries no
    values, reaching the end of its body also starts the next trip; otherwise
    every path must end in an exit.

    ```mlir
    %root = sarek.loop (%i = %zero) : (i32) -> i32 {
      %square = arith.muli %i, %i : i32
      %done = arith.cmpi sge, %square, %n : i32
      scf.if %done {
        sarek.break %i : i32
      }
      %next = arith.addi %i, %one : i32
      sarek.continue %next : i32
    }
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$inits);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Sarek_BreakOp : Sarek_ExitOp<"break"> {
  let summary = "ends the nearest `sarek.loop` with its results";
  let description = [{
    Only branches may lie between the op and its loop: no `scf` loop and no
    superstep.
  }];
}

def Sarek_ContinueOp : Sarek_ExitOp<"continue"> {
  let summary = "starts the next trip of the nearest `sarek.loop`";
  let description = [{
    Only branches may lie between the op and its loop. A carried value stays
    uniform if every `continue` computes it in the same way from uniform values.
  }];
}

def Sarek_YieldOp : Sarek_Op<"yield", [Pure, Terminator, Sarek_Core,
    ParentOneOf<["SuperstepOp", "MatchOp", "NativeOp", "TileMapOp"]>]> {
  let summary = "gives the results of the enclosing op";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ /* No values. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

def Sarek_UndefOp : Sarek_Op<"undef", [Pure, Sarek_Core, Sarek_Cost<"Free">]> {
  let summary = "a value that no thread will use";
  let description = [{
    Supplies a value to a yield that never runs, such as one after a
    `sarek.return`. Unlike MLIR's poison it is some ordinary value, so computing
    with it cannot trap.

    ```mlir
    %nothing = sarek.undef : f32
    ```
  }];
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Sarek_AssertOp : Sarek_Op<"assert",
    [Sarek_Pinned, Sarek_Intrinsic, Sarek_Expands]> {
  let summary = "faults if a condition is false";
  let description = [{
    A thread that faults does nothing more, and its block stops at the next
    barrier. The next synchronization with the device reports the first fault.

    ```mlir
    sarek.assert %positive, "mass must be positive"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

def Sarek_PrintfOp : Sarek_Op<"printf", [Sarek_Pinned, Sarek_Core, Sarek_Intrinsic]> {
  let summary = "prints numbers on the host";
  let description = [{
    The format is C's, without length modifiers: `%d`, `%i`, `%u`, `%x`, `%X`,
    `%o` and `%c` take an integer of any width, and `%f`, `%e`, `%g`, `%a` and
    their capitals a float. The text appears when the host next synchronizes
    with the device.

    A device needs f64 to print floats.

    ```mlir
    sarek.printf "thread %d has %g\n", %t, %v : index, f32
    ```
  }];
  let arguments = (ins StrAttr:$format, Variadic<AnyType>:$values);
  let assemblyFormat = "$format (`,` $values^ `:` type($values))? attr-dict";
  let hasVerifier = 1;
}
