// RUN: sarek-opt %s --sarek-narrow-sums | FileCheck %s

// CHECK-LABEL: @filter
// CHECK: %[[PRODUCT:.*]] = arith.muli {{.*}} : i16
// CHECK: %[[SUM:.*]] = arith.addi %[[PRODUCT]], {{.*}} : i16
// CHECK: %[[HIGH:.*]] = arith.shrui %[[SUM]], {{.*}} : i16
// CHECK: arith.trunci %[[HIGH]] : i16 to i8
// EXAMPLE: --sarek-narrow-sums
sarek.kernel @filter(
    %pixels: memref<?xi8> {sarek.slot = #sarek.slot<data, 0, 0>},
    %weight: i32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c8_i32 = arith.constant 8 : i32
  %c128_i32 = arith.constant 128 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %pixel = sarek.load %pixels[%i : i64] : memref<?xi8> -> i8
  %wide = arith.extui %pixel : i8 to i32
  %product = arith.muli %wide, %weight : i32
  %sum = arith.addi %product, %c128_i32 : i32
  %high = arith.shrsi %sum, %c8_i32 : i32
  %byte = arith.trunci %high : i32 to i8
  sarek.store %byte, %pixels[%i : i64] : i8 -> memref<?xi8>
}
// END EXAMPLE

// The byte's top bit is bit 16 of the sum.
// CHECK-LABEL: @long_shift
// CHECK-NOT: i16
sarek.kernel @long_shift(
    %pixels: memref<?xi8> {sarek.slot = #sarek.slot<data, 0, 0>},
    %weight: i32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c9_i32 = arith.constant 9 : i32
  %c128_i32 = arith.constant 128 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %pixel = sarek.load %pixels[%i : i64] : memref<?xi8> -> i8
  %wide = arith.extui %pixel : i8 to i32
  %product = arith.muli %wide, %weight : i32
  %sum = arith.addi %product, %c128_i32 : i32
  %high = arith.shrsi %sum, %c9_i32 : i32
  %byte = arith.trunci %high : i32 to i8
  sarek.store %byte, %pixels[%i : i64] : i8 -> memref<?xi8>
}

// CHECK-LABEL: @unknown_shift
// CHECK-NOT: i16
sarek.kernel @unknown_shift(
    %pixels: memref<?xi8> {sarek.slot = #sarek.slot<data, 0, 0>},
    %weight: i32 {sarek.slot = #sarek.slot<scalar, 1, 0>},
    %count: i32 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [64, 1, 1] {
  %c128_i32 = arith.constant 128 : i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %pixel = sarek.load %pixels[%i : i64] : memref<?xi8> -> i8
  %wide = arith.extui %pixel : i8 to i32
  %product = arith.muli %wide, %weight : i32
  %sum = arith.addi %product, %c128_i32 : i32
  %high = arith.shrsi %sum, %count : i32
  %byte = arith.trunci %high : i32 to i8
  sarek.store %byte, %pixels[%i : i64] : i8 -> memref<?xi8>
}

// The low bits of a quotient depend on the high bits of its operands.
// CHECK-LABEL: @quotient
// CHECK: %[[QUOTIENT:.*]] = arith.divui {{.*}} : i32
// CHECK: arith.trunci %[[QUOTIENT]] : i32 to i16
sarek.kernel @quotient(
    %out: memref<?xi8> {sarek.slot = #sarek.slot<data, 0, 0>},
    %x: i32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [1, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c3_i32 = arith.constant 3 : i32
  %c4_i32 = arith.constant 4 : i32
  %third = arith.divui %x, %c3_i32 : i32
  %high = arith.shrui %third, %c4_i32 : i32
  %byte = arith.trunci %high : i32 to i8
  sarek.store %byte, %out[%c0 : i64] : i8 -> memref<?xi8>
}
