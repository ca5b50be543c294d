// RUN: sarek-opt %s --sarek-desugar | FileCheck %s

// CHECK-LABEL: @step
// CHECK-NEXT: %[[RATIO:.*]] = arith.divf %arg1, %arg2
// CHECK-NEXT: %[[POWER:.*]] = sarek.math exp %[[RATIO]]
// CHECK-NEXT: sarek.atomic add %arg0[], %[[POWER]]
// CHECK-NEXT: sarek.barrier
// EXAMPLE: --sarek-desugar
sarek.kernel @step(%total: memref<f32>, %x: f32, %y: f32) {
  sarek.superstep {
    %ratio = sarek.binary div %x, %y : f32
    %power = math.exp %ratio : f32
    %old = memref.atomic_rmw addf %power, %total[] : (f32, memref<f32>) -> f32
  }
}
// END EXAMPLE

// CHECK-LABEL: @match
// CHECK: %[[TAG:.*]], %[[PAYLOAD:.*]] = sarek.unwrap %arg0
// CHECK: %[[IS_SOME:.*]] = arith.cmpi eq, %[[TAG]]
// CHECK: scf.if %[[IS_SOME]]
// CHECK-NEXT: scf.yield %[[PAYLOAD]]
!Option = !sarek.variant<Option, some: f32, none>
sarek.kernel @match(%option: !Option, %fallback: f32) {
  %value = sarek.match %option : !Option -> f32
  case some(%x) {
    sarek.yield %x : f32
  }
  default {
    sarek.yield %fallback : f32
  }
}

// The type decides between signed and unsigned ops. An exact function stays.
// CHECK-LABEL: @numbers
// CHECK-NEXT: arith.divui
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: math.floor
// CHECK-NEXT: sarek.check assertion %arg2, "wanted"
sarek.kernel @numbers(%i: i32, %x: f32, %ok: i1) {
  %unsigned = sarek.binary div %i, %i : ui32
  %signed = sarek.binary div %i, %i : i32
  %whole = math.floor %x : f32
  sarek.assert %ok, "wanted"
}

// A generic kernel waits for its types.
// CHECK-LABEL: @generic
// CHECK-NEXT: sarek.binary add
sarek.kernel @generic<T: number>(%x: !sarek.var<T>) {
  %twice = sarek.binary add %x, %x : !sarek.var<T>
}
