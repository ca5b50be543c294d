// RUN: sarek-opt %s --sarek-mark-unrolling | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: sarek-opt %s --sarek-mark-unrolling=lanes=8 | FileCheck %s --check-prefixes=CHECK,CPU

// CHECK-LABEL: @walks_row
// GPU: sarek.unroll = 32
// CPU: sarek.unroll = 8
// EXAMPLE: --sarek-mark-unrolling
sarek.kernel @walks_row(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "unroll=32"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.muli %i, %c100 : i64
  %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %at = arith.addi %start, %k : i64
    %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// The lanes of a vector read neighbours already. The trips limit the factor.
// CHECK-LABEL: @walks_column
// GPU: sarek.unroll = 16
// CPU-NOT: sarek.unroll
sarek.kernel @walks_column(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "unroll=32"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c20 = arith.constant 20 : i64
  %c256 = arith.constant 256 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %c0 to %c20 step %c1 : i64 {
    %start = arith.muli %k, %c256 : i64
    %at = arith.addi %start, %i : i64
    %element = sarek.load %in[%at : i64] : memref<?xf32> -> f32
    sarek.store %element, %out[%at : i64] : f32 -> memref<?xf32>
  }
}

// CHECK-LABEL: @barrier
// CHECK-NOT: sarek.unroll
sarek.kernel @barrier(
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "unroll=32"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %element = sarek.load %in[%k : i64] : memref<?xf32> -> f32
    sarek.barrier
  }
}

// CHECK-LABEL: @no_loads
// CHECK-NOT: sarek.unroll
sarek.kernel @no_loads(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [1, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "unroll=32"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    sarek.store %zero, %out[%k : i64] : f32 -> memref<?xf32>
  }
}

// CHECK-LABEL: @own_hint
// CHECK: sarek.unroll = 2 :
sarek.kernel @own_hint(
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "unroll=32"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %element = sarek.load %in[%k : i64] : memref<?xf32> -> f32
  } {sarek.unroll = 2}
}
