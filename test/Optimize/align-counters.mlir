// RUN: sarek-opt %s --sarek-align-counters --canonicalize --cse | FileCheck %s

// Each thread first runs up to where the last thread of its row starts.
// CHECK-LABEL: @starts_apart
// CHECK: arith.addi %{{.*}}, %c15_i32
// CHECK: %[[CUT:.*]] = sarek.widen
// CHECK-NEXT: %[[FIRST_END:.*]] = arith.minsi %[[CUT]], %c200_i64
// CHECK-NEXT: %[[HEAD:.*]] = scf.for %{{.*}} to %[[FIRST_END]]
// CHECK-NOT: scf.for
// CHECK: scf.for %{{.*}} = %[[CUT]] to %c200_i64 {{.*}} iter_args(%{{.*}} = %[[HEAD]])
// CHECK-NOT: scf.for
// EXAMPLE: --sarek-align-counters --canonicalize --cse
sarek.kernel @starts_apart(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [16, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c1 = arith.constant 1 : i64
  %c200 = arith.constant 200 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %sum = scf.for %k = %i to %c200 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// CHECK-LABEL: @ends_apart
// CHECK: scf.for %{{.*}} = %c0_i64 to %[[CUT:[0-9]+]]
// CHECK: scf.for
// CHECK-NOT: scf.for
sarek.kernel @ends_apart(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [16, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %c0 to %i step %c1 : i64 {
    sarek.store %value, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// The last thread's start may wrap, and so be the lowest.
// CHECK-LABEL: @may_wrap
// CHECK: scf.for
// CHECK-NOT: scf.for
sarek.kernel @may_wrap(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>},
    %offset: i32 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [16, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c1_i32 = arith.constant 1 : i32
  %c200_i32 = arith.constant 200 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.addi %i_i32, %offset : i32
  %end = arith.addi %offset, %c200_i32 : i32
  scf.for %k = %start to %end step %c1_i32 : i32 {
    sarek.store %value, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// The last thread is not the one that starts last.
// CHECK-LABEL: @falls
// CHECK: scf.for
// CHECK-NOT: scf.for
sarek.kernel @falls(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [16, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c1 = arith.constant 1 : i64
  %c256 = arith.constant 256 : i64
  %c300 = arith.constant 300 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.subi %c256, %i : i64
  scf.for %k = %start to %c300 step %c1 : i64 {
    sarek.store %value, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// With a step of two, neighbouring threads have no counter in common.
// CHECK-LABEL: @long_step
// CHECK: scf.for
// CHECK-NOT: scf.for
sarek.kernel @long_step(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [16, 1, 1] attributes {sarek.grid = array<i32: 16, 1, 1>} {
  %c2 = arith.constant 2 : i64
  %c1000 = arith.constant 1000 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %i to %c1000 step %c2 : i64 {
    sarek.store %value, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// The first trips would be most of them.
// CHECK-LABEL: @short
// CHECK: scf.for
// CHECK-NOT: scf.for
sarek.kernel @short(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [16, 1, 1] attributes {sarek.grid = array<i32: 2, 1, 1>} {
  %c1 = arith.constant 1 : i64
  %c32 = arith.constant 32 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %i to %c32 step %c1 : i64 {
    sarek.store %value, %out[%i : i64] : f32 -> memref<?xf32>
  }
}
