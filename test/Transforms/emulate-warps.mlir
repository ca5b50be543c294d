// RUN: sarek-opt %s --sarek-lower-to-core --sarek-specialize --sarek-emulate-warps --canonicalize --cse \
// RUN:   | FileCheck %s --implicit-check-not=sarek.shuffle --implicit-check-not=sarek.warp_barrier

// All warps pass the barriers, and only the first one stores.
// CHECK-LABEL: @first_warp
// CHECK: %[[LANES:.*]] = sarek.shared
// CHECK-NOT: scf.if
// CHECK: sarek.store %{{.*}}, %[[LANES]]
// CHECK-NEXT: sarek.barrier
// CHECK: %[[OTHER:.*]] = sarek.load %[[LANES]]
// CHECK: sarek.barrier
// CHECK: scf.if
// CHECK-NEXT: sarek.store %[[OTHER]], %arg0
// EXAMPLE: --sarek-lower-to-core --sarek-specialize --sarek-emulate-warps --canonicalize --cse
// EXAMPLE-LINES: sarek\.(kernel|shared|store|load|barrier)|cmpi|scf\.if|}$
sarek.kernel @first_warp(%out: memref<i32>) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %size = arith.constant 32 : i32
  %first = arith.cmpi ult, %t, %size : i32
  scf.if %first {
    %one = arith.constant 1 : i32
    %other = sarek.shuffle xor %t, %one : i32
    memref.store %other, %out[] : memref<i32>
  }
}
// END EXAMPLE

// A branch that the whole block takes or skips keeps its warp op.
// CHECK-LABEL: @whole_block
// CHECK: scf.if
// CHECK-NEXT: sarek.barrier
sarek.kernel @whole_block(%c: i1) block [64, 1, 1] {
  scf.if %c {
    sarek.warp_barrier
  }
}

// CHECK-LABEL: @no_warp_ops
// CHECK-NOT: sarek.shared
// CHECK-NOT: sarek.barrier
sarek.kernel @no_warp_ops(%out: memref<?xi32>, %x: i32) block [64, 1, 1] {
  %t = sarek.thread_id x
  memref.store %x, %out[%t] : memref<?xi32>
}
