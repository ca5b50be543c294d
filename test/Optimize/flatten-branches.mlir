// RUN: sarek-opt %s --sarek-flatten-branches | FileCheck %s

// The weight is inside its array in every thread, and the pixel is not.
// CHECK-LABEL: @tap
// CHECK: %[[INSIDE:.*]] = arith.cmpi sge
// CHECK-NEXT: %[[PIXEL:.*]] = scf.if %[[INSIDE]]
// CHECK-NEXT: sarek.load %arg1
// CHECK-NEXT: scf.yield
// CHECK: %[[WEIGHT:.*]] = sarek.load %arg2
// CHECK-NEXT: %[[TERM:.*]] = arith.mulf %[[PIXEL]], %[[WEIGHT]]
// CHECK-NEXT: arith.select %[[INSIDE]], %[[TERM]]
// EXAMPLE: --sarek-flatten-branches
sarek.kernel @tap(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %image: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.elements = 256},
    %weights: memref<?xf32> {sarek.slot = #sarek.slot<data, 2, 0>, sarek.noalias, sarek.elements = 3})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %left = arith.subi %i, %c1 : i64
  %inside = arith.cmpi sge, %left, %c0 : i64
  %sum = scf.if %inside -> f32 {
    %pixel = sarek.load %image[%left : i64] : memref<?xf32> -> f32
    %weight = sarek.load %weights[%c2 : i64] : memref<?xf32> -> f32
    %term = arith.mulf %pixel, %weight : f32
    scf.yield %term : f32
  } else {
    scf.yield %zero : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// The last thread would read one element past the end.
// CHECK-LABEL: @one_short
// CHECK: scf.if
// CHECK-NEXT: sarek.load
// CHECK: arith.select
sarek.kernel @one_short(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %image: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.elements = 255})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c255 = arith.constant 255 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %inside = arith.cmpi slt, %i, %c255 : i64
  %sum = scf.if %inside -> f32 {
    %pixel = sarek.load %image[%i : i64] : memref<?xf32> -> f32
    %term = arith.mulf %pixel, %pixel : f32
    scf.yield %term : f32
  } else {
    scf.yield %zero : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// Only the threads that take the branch promise that the index is not negative.
// CHECK-LABEL: @promise
// CHECK: scf.if
// CHECK-NEXT: sarek.load
// CHECK: arith.select
sarek.kernel @promise(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %image: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.elements = 256})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1_i32 = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %left_i32 = arith.subi %i_i32, %c1_i32 : i32
  %left = sarek.widen %left_i32
  %inside = arith.cmpi sgt, %i, %c0 : i64
  %sum = scf.if %inside -> f32 {
    %pixel = sarek.load %image[%left : i64] : memref<?xf32> -> f32
    %term = arith.mulf %pixel, %pixel : f32
    scf.yield %term : f32
  } else {
    scf.yield %zero : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// Another thread may be writing the element.
// CHECK-LABEL: @aliased
// CHECK-NOT: arith.select
sarek.kernel @aliased(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %image: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.elements = 256})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %inside = arith.cmpi sgt, %i, %c0 : i64
  %sum = scf.if %inside -> f32 {
    %pixel = sarek.load %image[%i : i64] : memref<?xf32> -> f32
    %term = arith.mulf %pixel, %pixel : f32
    scf.yield %term : f32
  } else {
    scf.yield %zero : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @stores
// CHECK-NOT: arith.select
sarek.kernel @stores(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %image: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.elements = 256})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %inside = arith.cmpi sgt, %i, %c0 : i64
  %sum = scf.if %inside -> f32 {
    %pixel = sarek.load %image[%i : i64] : memref<?xf32> -> f32
    %term = arith.mulf %pixel, %pixel : f32
    sarek.store %term, %out[%i : i64] : f32 -> memref<?xf32>
    scf.yield %term : f32
  } else {
    scf.yield %zero : f32
  }
}

// The first thread would divide by zero.
// CHECK-LABEL: @divides
// CHECK-NOT: arith.select
sarek.kernel @divides(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %image: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.elements = 256})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c255 = arith.constant 255 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %inside = arith.cmpi sgt, %i, %c0 : i64
  %sum = scf.if %inside -> f32 {
    %at = arith.divui %c255, %i : i64
    %pixel = sarek.load %image[%at : i64] : memref<?xf32> -> f32
    %term = arith.mulf %pixel, %pixel : f32
    scf.yield %term : f32
  } else {
    scf.yield %zero : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}
