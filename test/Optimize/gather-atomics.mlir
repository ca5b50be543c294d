// RUN: sarek-opt %s --sarek-gather-atomics | FileCheck %s

// The third dispatched block has only two blocks to run.
// CHECK-LABEL: @histogram
// CHECK-SAME: sarek.grid = array<i32: 3, 1, 1>
// CHECK-SAME: sarek.regrouped
// CHECK: %[[COPY:.*]] = sarek.shared : memref<64xi32
// CHECK: sarek.store %c0_i32, %[[COPY]]
// CHECK-NEXT: sarek.barrier
// CHECK: scf.for %{{.*}} = %c0_i32 to %c4_i32
// CHECK: %[[EXISTS:.*]] = arith.cmpi slt, %{{.*}}, %c10_i32
// CHECK: scf.if %[[EXISTS]]
// CHECK: sarek.atomic add %[[COPY]]
// CHECK: sarek.barrier
// CHECK: %[[COUNT:.*]] = sarek.load %[[COPY]]
// CHECK: sarek.atomic add %arg0[%{{.*}}], %[[COUNT]]
// EXAMPLE: --sarek-gather-atomics
sarek.kernel @histogram(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 64},
    %keys: memref<?xi64> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %c1_i32 = arith.constant 1 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %key = sarek.load %keys[%i : i64] : memref<?xi64> -> i64
  %old = sarek.atomic add %counts[%key : i64], %c1_i32 : memref<?xi32>
}
// END EXAMPLE

// The copy starts with a value that changes no minimum. Each block still sees
// the user's grid.
// CHECK-LABEL: @minimum
// CHECK: sarek.store %c2147483647_i32, %[[COPY:[0-9]+]]
// CHECK: sarek.atomic min %[[COPY]][%{{.*}}], %c10_i32
// CHECK: sarek.atomic min %arg0
sarek.kernel @minimum(
    %least: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 64})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %blocks = sarek.grid_dim x : i32
  %old = sarek.atomic min %least[%t : i64], %blocks : memref<?xi32>
}

// CHECK-LABEL: @uses_old_value
// CHECK-NOT: sarek.shared
sarek.kernel @uses_old_value(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 64},
    %tickets: memref<?xi32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %c0 = arith.constant 0 : i64
  %c1_i32 = arith.constant 1 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %old = sarek.atomic add %counts[%c0 : i64], %c1_i32 : memref<?xi32>
  sarek.store %old, %tickets[%i : i64] : i32 -> memref<?xi32>
}

// CHECK-LABEL: @reads_the_array
// CHECK-NOT: sarek.shared
sarek.kernel @reads_the_array(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 64})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %step = sarek.load %counts[%c1 : i64] : memref<?xi32> -> i32
  %old = sarek.atomic add %counts[%c0 : i64], %step : memref<?xi32>
}

// CHECK-LABEL: @two_kinds
// CHECK-NOT: sarek.shared
sarek.kernel @two_kinds(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 64})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c1_i32 = arith.constant 1 : i32
  %first = sarek.atomic add %counts[%c0 : i64], %c1_i32 : memref<?xi32>
  %second = sarek.atomic max %counts[%c1 : i64], %c1_i32 : memref<?xi32>
}

// CHECK-LABEL: @aliased
// CHECK-NOT: sarek.shared
sarek.kernel @aliased(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.elements = 64},
    %keys: memref<?xi64> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %c0 = arith.constant 0 : i64
  %c1_i32 = arith.constant 1 : i32
  %key = sarek.load %keys[%c0 : i64] : memref<?xi64> -> i64
  %old = sarek.atomic add %counts[%key : i64], %c1_i32 : memref<?xi32>
}

// Partial sums of floats round differently.
// CHECK-LABEL: @floats
// CHECK-NOT: sarek.shared
sarek.kernel @floats(
    %sums: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 64},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %c0 = arith.constant 0 : i64
  %old = sarek.atomic add %sums[%c0 : i64], %value : memref<?xf32>
}

// CHECK-LABEL: @large
// CHECK-NOT: sarek.shared
sarek.kernel @large(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 8193})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "gather=4"} {
  %c0 = arith.constant 0 : i64
  %c1_i32 = arith.constant 1 : i32
  %old = sarek.atomic add %counts[%c0 : i64], %c1_i32 : memref<?xi32>
}

// CHECK-LABEL: @unknown_grid
// CHECK-NOT: sarek.shared
sarek.kernel @unknown_grid(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 64})
    block [64, 1, 1] attributes {sarek.plan = "gather=4"} {
  %c0 = arith.constant 0 : i64
  %c1_i32 = arith.constant 1 : i32
  %old = sarek.atomic add %counts[%c0 : i64], %c1_i32 : memref<?xi32>
}
