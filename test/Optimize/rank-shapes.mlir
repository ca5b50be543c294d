// The reshapings that --sarek-rank-plans proposes for a GPU.

// RUN: sarek-opt %s --sarek-rank-plans | FileCheck %s

// CHECK-LABEL: @histogram
// CHECK-SAME: sarek.plan = "gather={{[0-9]+}}
sarek.kernel @histogram(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 256},
    %keys: memref<?xi64> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [256, 1, 1] attributes {sarek.grid = array<i32: 65536, 1, 1>} {
  %c1_i32 = arith.constant 1 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %key = sarek.load %keys[%i : i64] : memref<?xi64> -> i64
  %old = sarek.atomic add %counts[%key : i64], %c1_i32 : memref<?xi32>
}

// So few blocks would leave multiprocessors idle if they ran in turn.
// CHECK-LABEL: @small_histogram
// CHECK-SAME: sarek.plan = "plain"
sarek.kernel @small_histogram(
    %counts: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.elements = 256},
    %keys: memref<?xi64> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [256, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c1_i32 = arith.constant 1 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %key = sarek.load %keys[%i : i64] : memref<?xi64> -> i64
  %old = sarek.atomic add %counts[%key : i64], %c1_i32 : memref<?xi32>
}

// CHECK-LABEL: @columns
// CHECK-SAME: sarek.plan = "regroup=
sarek.kernel @columns(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [256, 1, 1] attributes {sarek.grid = array<i32: 4000, 1, 1>} {
  %c1000 = arith.constant 1000 : i64
  %c1024 = arith.constant 1024 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %row = arith.remui %i, %c1000 : i64
  %column = arith.divui %i, %c1000 : i64
  %start = arith.muli %row, %c1024 : i64
  %at = arith.addi %start, %column : i64
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @product
// CHECK-SAME: sarek.plan = "regroup=32x8+tile=32+{{[a-z]+}}=
sarek.kernel @product(
    %c: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %a: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small},
    %b: memref<?xf32> {sarek.slot = #sarek.slot<data, 2, 0>, sarek.noalias, sarek.small})
    block [16, 16, 1] attributes {sarek.grid = array<i32: 128, 128, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2048 = arith.constant 2048 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %y_i32 = sarek.global_id y : i32
  %y = sarek.widen %y_i32
  %row = arith.muli %y, %c2048 : i64
  %sum = scf.for %k = %c0 to %c2048 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %in_a = arith.addi %row, %k : i64
    %start = arith.muli %k, %c2048 : i64
    %in_b = arith.addi %start, %x : i64
    %left = sarek.load %a[%in_a : i64] : memref<?xf32> -> f32
    %right = sarek.load %b[%in_b : i64] : memref<?xf32> -> f32
    %next = math.fma %left, %right, %so_far : f32
    scf.yield %next : f32
  }
  %in_c = arith.addi %row, %x : i64
  sarek.store %sum, %c[%in_c : i64] : f32 -> memref<?xf32>
}

// Each thread walks a row, which a tile reads with contiguous loads.
// CHECK-LABEL: @row_sums
// CHECK-SAME: sarek.plan = "regroup=32+tile=64
sarek.kernel @row_sums(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small})
    block [256, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c4096 = arith.constant 4096 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.muli %i, %c4096 : i64
  %sum = scf.for %k = %c0 to %c4096 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %at = arith.addi %start, %k : i64
    %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// Few threads need small blocks, and many trips in flight.
// CHECK-LABEL: @column_sums
// CHECK-SAME: sarek.plan = "regroup=32+unroll=64
sarek.kernel @column_sums(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small})
    block [256, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c4096 = arith.constant 4096 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %sum = scf.for %k = %c0 to %c4096 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %start = arith.muli %k, %c4096 : i64
    %at = arith.addi %start, %i : i64
    %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}
