// RUN: sarek-opt %s --sarek-lower-to-core --sarek-rank-plans | FileCheck %s

// Starting a block costs more than this kernel's work, so threads are joined.
// CHECK-LABEL: @fill
// CHECK-SAME: sarek.plan = "{{[a-z]+}}={{[248]}}
// EXAMPLE: --sarek-lower-to-core --sarek-rank-plans
sarek.kernel @fill(%out: memref<?xf32>, %x: f32) block [256, 1, 1]
    attributes {sarek.grid = array<i32: 65536, 1, 1>, sarek.remarks} {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
}
// END EXAMPLE
