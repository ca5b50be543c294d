// RUN: sarek-opt %s --sarek-lower-to-core --sarek-split-at-barriers --canonicalize | FileCheck %s

// The loaded value is saved; the id is computed again; the uniform load runs once.
// CHECK-LABEL: @across
// CHECK: %[[SAVED:.*]] = sarek.shared {saved} : memref<64xf32
// CHECK: sarek.threads
// CHECK: %[[V:.*]] = sarek.load
// CHECK: sarek.store %[[V]], %[[SAVED]]
// CHECK: }
// CHECK-NEXT: sarek.load %arg0
// CHECK-NEXT: sarek.threads
// CHECK-DAG: sarek.load %[[SAVED]]
// CHECK-DAG: sarek.thread_id x
// EXAMPLE: --sarek-lower-to-core --sarek-split-at-barriers --canonicalize --cse
sarek.kernel @across(%a: memref<64xf32>, %b: memref<64xf32>, %first: index) block [64, 1, 1] {
  %t = sarek.thread_id x
  %v = memref.load %a[%t] : memref<64xf32>
  sarek.barrier
  %w = memref.load %a[%first] : memref<64xf32>
  %sum = arith.addf %v, %w : f32
  memref.store %sum, %b[%t] : memref<64xf32>
}
// END EXAMPLE

// CHECK-LABEL: @only_some
// CHECK: %[[END:.*]] = arith.minsi
// CHECK: sarek.threads %{{.*}} to %[[END]]
sarek.kernel @only_some(%a: memref<64xi32>, %n: i32) block [64, 1, 1] {
  sarek.barrier
  %t = sarek.thread_id x : i32
  %low = arith.cmpi slt, %t, %n : i32
  scf.if %low {
    %i = arith.index_cast %t : i32 to index
    memref.store %n, %a[%i] : memref<64xi32>
  }
}
