// Round trips of loops, exits, assertions and printing.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

// CHECK-LABEL: sarek.func @loops
// CHECK-SAME: (%[[C:.*]]: i1, %[[N:.*]]: i32, %[[X:.*]]: f32)
sarek.func @loops(%c: i1, %n: i32, %x: f32) -> f32 {
  // CHECK-NEXT: sarek.loop {
  sarek.loop {
    scf.if %c {
      // CHECK: sarek.break{{$}}
      sarek.break
    } else {
      // CHECK: sarek.continue{{$}}
      sarek.continue
    }
  }
  // CHECK: sarek.loop (%[[I:.*]] = %[[N]], %[[S:.*]] = %[[X]]) : (i32, f32) -> f32 {
  %r = sarek.loop (%i = %n, %s = %x) : (i32, f32) -> f32 {
    scf.if %c {
      // CHECK: sarek.break %[[S]] : f32
      sarek.break %s : f32
    }
    // CHECK: sarek.continue %[[I]], %[[X]] : i32, f32
    sarek.continue %i, %x : i32, f32
  // CHECK-NEXT: } {note}
  } {note}
  // A loop without a break never falls through, so no return need follow.
  // CHECK-NEXT: sarek.loop : () -> i32 {
  %never = sarek.loop : () -> i32 {
    %v = scf.if %c -> f32 {
      // CHECK: sarek.return %[[X]] : f32
      sarek.return %x : f32
      // CHECK-NEXT: sarek.undef : f32
      %nothing = sarek.undef : f32
      scf.yield %nothing : f32
    } else {
      scf.yield %r : f32
    }
  }
}

// CHECK-LABEL: sarek.kernel @effects
// CHECK-SAME: (%[[C:.*]]: i1, %[[N:.*]]: index, %[[X:.*]]: f16)
sarek.kernel @effects(%c: i1, %n: index, %x: f16) {
  // CHECK-NEXT: sarek.assert %[[C]], "must hold"
  sarek.assert %c, "must hold"
  // CHECK-NEXT: sarek.printf "100%%\0A"{{$}}
  sarek.printf "100%%\n"
  // CHECK-NEXT: sarek.printf "%d %#08x %-+9.3e", %[[C]], %[[N]], %[[X]] : i1, index, f16
  sarek.printf "%d %#08x %-+9.3e", %c, %n, %x : i1, index, f16
}
