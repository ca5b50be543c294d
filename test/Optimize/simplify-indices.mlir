// RUN: sarek-opt %s --sarek-simplify-indices --canonicalize | FileCheck %s

// CHECK-LABEL: @guarded
// CHECK-NOT: arith.maxsi
// CHECK: sarek.store
// EXAMPLE: --sarek-simplify-indices --canonicalize
sarek.kernel @guarded(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %before = arith.subi %t, %c1 : i64
  %left = arith.maxsi %before, %c0 : i64
  %inner = arith.cmpi sgt, %t, %c0 : i64
  scf.if %inner {
    sarek.store %value, %out[%left : i64] : f32 -> memref<?xf32>
  }
}
// END EXAMPLE

// The guard says nothing about the other side, or about the code after it.
// CHECK-LABEL: @outside_the_guard
// CHECK: %[[LEFT:.*]] = arith.maxsi
// CHECK: } else {
// CHECK-NEXT: sarek.store %{{.*}}[%[[LEFT]] : i64]
// CHECK: sarek.store %{{.*}}[%[[LEFT]] : i64]
sarek.kernel @outside_the_guard(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %zero = arith.constant 0.0 : f32
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %before = arith.subi %t, %c1 : i64
  %left = arith.maxsi %before, %c0 : i64
  %inner = arith.cmpi sgt, %t, %c0 : i64
  scf.if %inner {
    sarek.store %value, %out[%left : i64] : f32 -> memref<?xf32>
  } else {
    sarek.store %zero, %out[%left : i64] : f32 -> memref<?xf32>
  }
  sarek.store %value, %out[%left : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @weak_guard
// CHECK: %[[LEFT:.*]] = arith.maxsi
// CHECK: sarek.store %{{.*}}[%[[LEFT]] : i64]
sarek.kernel @weak_guard(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c2 = arith.constant 2 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %before = arith.subi %t, %c2 : i64
  %left = arith.maxsi %before, %c0 : i64
  %inner = arith.cmpi sgt, %t, %c0 : i64
  scf.if %inner {
    sarek.store %value, %out[%left : i64] : f32 -> memref<?xf32>
  }
}

// CHECK-LABEL: @digits
// CHECK-NOT: arith.{{div|rem}}
// CHECK: sarek.store
sarek.kernel @digits(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.small},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 100, 1, 1>} {
  %c56 = arith.constant 56 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %row = arith.divui %i, %c56 : i64
  %column = arith.remui %i, %c56 : i64
  %start = arith.muli %row, %c56 : i64
  %at = arith.addi %start, %column : i64
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
}

// Rows with gaps between them do not join up.
// CHECK-LABEL: @padded_rows
// CHECK-DAG: arith.divui
// CHECK-DAG: arith.remui
sarek.kernel @padded_rows(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.small},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 100, 1, 1>} {
  %c56 = arith.constant 56 : i64
  %c57 = arith.constant 57 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %row = arith.divui %i, %c56 : i64
  %column = arith.remui %i, %c56 : i64
  %start = arith.muli %row, %c57 : i64
  %at = arith.addi %start, %column : i64
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
}

// The sum may wrap, so neighbouring threads need not touch neighbours.
// CHECK-LABEL: @may_wrap
// CHECK: %[[AT:.*]] = arith.extsi
// CHECK: sarek.store %{{.*}}[%[[AT]] : i64]
sarek.kernel @may_wrap(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>},
    %offset: i32 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %sum = arith.addi %t, %offset : i32
  %at = arith.extsi %sum : i32 to i64
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
}
