// RUN: sarek-opt %s --sarek-lower-to-core=checked --sarek-split-edges --canonicalize | FileCheck %s

// CHECK-LABEL: @inner_blocks
// CHECK: sarek.block_id x
// CHECK: scf.if
// CHECK-NEXT: sarek.store
// CHECK-NEXT: } else {
// CHECK: sarek.check bounds
// EXAMPLE: --sarek-lower-to-core=checked --sarek-split-edges --canonicalize
sarek.kernel @inner_blocks(%out: memref<?xf32>, %x: f32) block [64, 1, 1] {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
}
// END EXAMPLE

// CHECK-LABEL: @inner_trips
// CHECK: scf.for
// CHECK: sarek.from_end
// CHECK: } {cold}
// CHECK-NEXT: scf.for
// CHECK-NOT: sarek.{{from_end|check}}
// CHECK: scf.for
// CHECK: sarek.check bounds
sarek.kernel @inner_trips(%out: memref<?xf32>, %x: f32, %n: index) block [1, 1, 1] {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %size = memref.dim %out, %zero : memref<?xf32>
  scf.for %k = %zero to %n step %one {
    %before = arith.subi %k, %one : index
    %at = sarek.from_end %before, %size
    memref.store %x, %out[%at] : memref<?xf32>
  }
}

// CHECK-LABEL: @barriers_stay
// CHECK: sarek.barrier
// CHECK-NOT: sarek.barrier
sarek.kernel @barriers_stay(%out: memref<?xf32>, %x: f32) block [64, 1, 1] {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
  sarek.barrier
  %v = memref.load %out[%i] : memref<?xf32>
  %w = arith.addf %v, %x : f32
  memref.store %w, %out[%i] : memref<?xf32>
}
