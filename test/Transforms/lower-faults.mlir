// RUN: sarek-opt %s --sarek-lower-to-core --sarek-specialize --sarek-lower-faults --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=sarek.check --implicit-check-not=sarek.printf

// A thread that faults claims the log, and skips the store.
// CHECK-LABEL: @guarded
// CHECK-SAME: %[[LOG:[a-z0-9]*]]: memref<?xi32> {sarek.slot = #sarek.slot<log
// CHECK: sarek.atomic {{.*}} %[[LOG]]
// CHECK: %[[OK:.*]] = arith.cmpi ne, %arg2
// CHECK-NEXT: scf.if %[[OK]] {
// CHECK-NEXT: sarek.store %arg1, %arg0
// EXAMPLE: --sarek-lower-to-core --sarek-lower-faults --canonicalize
// EXAMPLE-LINES: ^(?! {6})
sarek.kernel @guarded(%out: memref<f32>, %x: f32, %ok: i1) block [64, 1, 1] {
  sarek.assert %ok, "x is out of range"
  memref.store %x, %out[] : memref<f32>
}
// END EXAMPLE

// The block learns of a fault through shared memory, at its next barrier.
// CHECK-LABEL: @together
// CHECK: %[[FLAG:.*]] = sarek.shared
// CHECK: sarek.barrier
// CHECK: sarek.load %[[FLAG]]
// CHECK: scf.if
// CHECK: sarek.barrier
// CHECK-NEXT: sarek.store %arg1, %arg0
sarek.kernel @together(%out: memref<f32>, %x: f32, %n: i32) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %ok = arith.cmpi slt, %t, %n : i32
  sarek.assert %ok, "too many threads"
  sarek.barrier
  memref.store %x, %out[] : memref<f32>
}

// CHECK-LABEL: @prints
// CHECK: sarek.atomic add
sarek.kernel @prints(%n: i32) block [64, 1, 1] {
  sarek.printf "%d\n", %n : i32
}

// A kernel that neither faults nor prints gets no log.
// CHECK-LABEL: @quiet() block
sarek.kernel @quiet() block [64, 1, 1] {
  sarek.barrier
}
