// The kernels are in core form, as the engine sets `sarek.align` only there.
// RUN: sarek-opt %s --sarek-stream-stores | FileCheck %s

// CHECK-LABEL: @fill
// CHECK: sarek.store {{.*}} {streaming}
// EXAMPLE: --sarek-stream-stores
sarek.kernel @fill(%out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.align = 64})
    block [64, 1, 1] attributes {sarek.plan = "stream"} {
  %x = arith.constant 1.0 : f32
  %id = sarek.global_id x : i32
  %i = sarek.widen %id
  sarek.store %x, %out[%i : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// None of the other stores is marked.
// CHECK-NOT: streaming
sarek.kernel @not_planned(%out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.align = 64})
    block [64, 1, 1] {
  %x = arith.constant 1.0 : f32
  %id = sarek.global_id x : i32
  %i = sarek.widen %id
  sarek.store %x, %out[%i : i64] : f32 -> memref<?xf32>
}

sarek.kernel @not_aligned(%out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [64, 1, 1] attributes {sarek.plan = "stream"} {
  %x = arith.constant 1.0 : f32
  %id = sarek.global_id x : i32
  %i = sarek.widen %id
  sarek.store %x, %out[%i : i64] : f32 -> memref<?xf32>
}

sarek.kernel @half_a_line(%out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.align = 64})
    block [8, 1, 1] attributes {sarek.plan = "stream"} {
  %x = arith.constant 1.0 : f32
  %id = sarek.global_id x : i32
  %i = sarek.widen %id
  sarek.store %x, %out[%i : i64] : f32 -> memref<?xf32>
}

sarek.kernel @also_read(%out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.align = 64})
    block [64, 1, 1] attributes {sarek.plan = "stream"} {
  %x = arith.constant 1.0 : f32
  %id = sarek.global_id x : i32
  %i = sarek.widen %id
  %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
  sarek.store %x, %out[%i : i64] : f32 -> memref<?xf32>
}

sarek.kernel @every_other(%out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.align = 64})
    block [64, 1, 1] attributes {sarek.plan = "stream"} {
  %x = arith.constant 1.0 : f32
  %id = sarek.global_id x : i32
  %i = sarek.widen %id
  %even = arith.addi %i, %i : i64
  sarek.store %x, %out[%even : i64] : f32 -> memref<?xf32>
}

sarek.kernel @shifted(%out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.align = 64})
    block [64, 1, 1] attributes {sarek.plan = "stream"} {
  %x = arith.constant 1.0 : f32
  %id = sarek.global_id x : i32
  %i = sarek.widen %id
  %one = arith.constant 1 : i64
  %next = arith.addi %i, %one : i64
  sarek.store %x, %out[%next : i64] : f32 -> memref<?xf32>
}
