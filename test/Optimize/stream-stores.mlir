// RUN: sarek-opt %s --sarek-lower-to-core --sarek-stream-stores | FileCheck %s

// CHECK-LABEL: @fill
// CHECK: sarek.store {{.*}} {streaming}
// EXAMPLE: --sarek-lower-to-core --sarek-stream-stores
sarek.kernel @fill(%out: memref<?xf32> {sarek.align = 64}, %x: f32) block [64, 1, 1]
    attributes {sarek.plan = "stream"} {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
}
// END EXAMPLE

// None of the other stores is marked.
// CHECK-NOT: streaming
sarek.kernel @not_planned(%out: memref<?xf32> {sarek.align = 64}, %x: f32) block [64, 1, 1] {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
}

sarek.kernel @not_aligned(%out: memref<?xf32>, %x: f32) block [64, 1, 1]
    attributes {sarek.plan = "stream"} {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
}

sarek.kernel @half_a_line(%out: memref<?xf32> {sarek.align = 64}, %x: f32) block [8, 1, 1]
    attributes {sarek.plan = "stream"} {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
}

sarek.kernel @also_read(%out: memref<?xf32> {sarek.align = 64}, %x: f32) block [64, 1, 1]
    attributes {sarek.plan = "stream"} {
  %i = sarek.global_id x
  %old = memref.load %out[%i] : memref<?xf32>
  %sum = arith.addf %old, %x : f32
  memref.store %sum, %out[%i] : memref<?xf32>
}

sarek.kernel @every_other(%out: memref<?xf32> {sarek.align = 64}, %x: f32) block [64, 1, 1]
    attributes {sarek.plan = "stream"} {
  %i = sarek.global_id x
  %even = arith.addi %i, %i : index
  memref.store %x, %out[%even] : memref<?xf32>
}

sarek.kernel @shifted(%out: memref<?xf32> {sarek.align = 64}, %x: f32) block [64, 1, 1]
    attributes {sarek.plan = "stream"} {
  %i = sarek.global_id x
  %one = arith.constant 1 : index
  %next = arith.addi %i, %one : index
  memref.store %x, %out[%next] : memref<?xf32>
}
