// RUN: sarek-opt %s --sarek-structure-exits --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=sarek.loop --implicit-check-not=sarek.break

// CHECK-LABEL: @guard
// CHECK-NEXT: scf.if %arg2 {
// CHECK-NEXT: } else {
// CHECK-NEXT: memref.store
// EXAMPLE: --sarek-structure-exits --canonicalize
sarek.kernel @guard(%out: memref<f32>, %x: f32, %outside: i1) {
  scf.if %outside {
    sarek.return
  }
  memref.store %x, %out[] : memref<f32>
}
// END EXAMPLE

// CHECK-LABEL: @halve
// CHECK: %[[LOOP:.*]]:2 = scf.while
// CHECK: memref.store %[[LOOP]]#1
sarek.kernel @halve(%out: memref<i32>, %n: i32, %limit: i32, %two: i32) {
  %last = sarek.loop (%i = %n) : (i32) -> i32 {
    %small = arith.cmpi ult, %i, %limit : i32
    scf.if %small {
      sarek.break %i : i32
    }
    %half = arith.divui %i, %two : i32
    sarek.continue %half : i32
  }
  memref.store %last, %out[] : memref<i32>
}

// A loop without exits keeps its form.
// CHECK-LABEL: @counted
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.store
sarek.kernel @counted(%out: memref<i32>, %first: i32, %n: i32, %step: i32) {
  scf.for %i = %first to %n step %step : i32 {
    memref.store %i, %out[] : memref<i32>
  }
}
