// RUN: sarek-opt %s --sarek-regroup=lanes=16 --verify-diagnostics | FileCheck %s

// Neighbours in `i / 40` touch neighbouring elements, so that digit is the new x.
// CHECK-LABEL: @columns
// CHECK-SAME: block [32, 2, 1]
// CHECK-SAME: sarek.grid = array<i32: 2, 20, 1>
// CHECK-SAME: sarek.regrouped, sarek.user_block = array<i32: 256, 1, 1>
// CHECK-NOT: arith.{{div|rem}}
// CHECK-NOT: scf.if
// CHECK: sarek.store
// EXAMPLE: --sarek-regroup=lanes=16
sarek.kernel @columns(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [256, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>, sarek.plan = "regroup=32x2"} {
  %c40 = arith.constant 40 : i64
  %c64 = arith.constant 64 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %row = arith.remui %i, %c40 : i64
  %column = arith.divui %i, %c40 : i64
  %start = arith.muli %row, %c64 : i64
  %at = arith.addi %start, %column : i64
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// The new blocks have more threads than the launch, and those do nothing.
// CHECK-LABEL: @ragged
// CHECK-SAME: sarek.grid = array<i32: 4, 1, 1>
// CHECK: %[[EXISTS:.*]] = arith.cmpi slt, %{{.*}}, %c100_i32
// CHECK: scf.if %[[EXISTS]]
// CHECK: sarek.store
sarek.kernel @ragged(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [20, 1, 1] attributes {sarek.grid = array<i32: 5, 1, 1>, sarek.plan = "regroup=32"} {
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  sarek.store %value, %out[%i : i64] : f32 -> memref<?xf32>
}

// A thread keeps the ids and the sizes that the user's launch gives it.
// CHECK-LABEL: @own_ids
// CHECK-SAME: block [32, 1, 1]
// CHECK-DAG: %[[THREAD:.*]] = arith.remui %{{.*}}, %c20_i32
// CHECK-DAG: sarek.store %[[THREAD]], %arg0
// CHECK-DAG: sarek.store %c8_i32, %arg1
sarek.kernel @own_ids(
    %ids: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %sizes: memref<?xi32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [20, 1, 1] attributes {sarek.grid = array<i32: 8, 1, 1>, sarek.plan = "regroup=32"} {
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %thread = sarek.thread_id x : i32
  %blocks = sarek.grid_dim x : i32
  sarek.store %thread, %ids[%i : i64] : i32 -> memref<?xi32>
  sarek.store %blocks, %sizes[%i : i64] : i32 -> memref<?xi32>
}

// CHECK-LABEL: @barrier
// CHECK-SAME: block [64, 1, 1]
// expected-remark @+1 {{the threads are not regrouped: they work together in their blocks}}
sarek.kernel @barrier() block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "regroup=32", sarek.remarks} {
  sarek.barrier
}

// CHECK-LABEL: @warps
// CHECK-SAME: block [64, 1, 1]
sarek.kernel @warps() block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "regroup=16"} {
  sarek.warp_barrier
}

// CHECK-LABEL: @unknown_grid
// CHECK-SAME: block [64, 1, 1]
sarek.kernel @unknown_grid(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] attributes {sarek.plan = "regroup=32"} {
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  sarek.store %value, %out[%i : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @too_large
// CHECK-SAME: block [64, 1, 1]
// expected-remark @+1 {{the new block would be too large}}
sarek.kernel @too_large() block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "regroup=64x32", sarek.remarks} {
}

// Without a plan, a block that is one row is folded along its digits.
// CHECK-LABEL: @rows
// CHECK-SAME: block [16, 4, 1]
// CHECK-SAME: sarek.user_block = array<i32: 64, 1, 1>
// CHECK-NOT: arith.{{div|rem}}
// CHECK: sarek.barrier
sarek.kernel @rows(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c16 = arith.constant 16 : i64
  %c100 = arith.constant 100 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %row = arith.divui %t, %c16 : i64
  %column = arith.remui %t, %c16 : i64
  %start = arith.muli %row, %c100 : i64
  %at = arith.addi %start, %column : i64
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
  sarek.barrier
}

// Rows of 16 would cut a warp in two.
// CHECK-LABEL: @rows_of_half_warps
// CHECK-SAME: block [64, 1, 1]
sarek.kernel @rows_of_half_warps(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c16 = arith.constant 16 : i64
  %c100 = arith.constant 100 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %row = arith.divui %t, %c16 : i64
  %column = arith.remui %t, %c16 : i64
  %start = arith.muli %row, %c100 : i64
  %at = arith.addi %start, %column : i64
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
  sarek.warp_barrier
}
