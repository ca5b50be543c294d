// RUN: sarek-opt %s --sarek-stage-rows --canonicalize | FileCheck %s

// CHECK-LABEL: @own_row
// CHECK: %[[ROW:.*]] = sarek.local : memref<16xf32>
// CHECK: scf.for %[[AT:.*]] = %c0_i64 to %c16_i64
// CHECK: %[[ELEMENT:.*]] = sarek.load %arg1
// CHECK-NEXT: sarek.store %[[ELEMENT]], %[[ROW]][%[[AT]] : i64]
// CHECK: scf.for %{{.*}} to %c10_i64
// CHECK-NEXT: scf.for %[[AT:.*]] = %c0_i64 to %c16_i64
// CHECK-NEXT: sarek.load %[[ROW]][%[[AT]] : i64]
// EXAMPLE: --sarek-stage-rows --canonicalize
sarek.kernel @own_row(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %rows: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %c16 = arith.constant 16 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.muli %i, %c16 : i64
  scf.for %j = %c0 to %c10 step %c1 : i64 {
    scf.for %k = %c0 to %c16 step %c1 : i64 {
      %at = arith.addi %start, %k : i64
      %element = sarek.load %rows[%at : i64] : memref<?xf32> -> f32
      %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
      %new = arith.addf %old, %element : f32
      sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
    }
  }
}
// END EXAMPLE

// The stores may change the row.
// CHECK-LABEL: @aliased
// CHECK-NOT: sarek.local
sarek.kernel @aliased(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %rows: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %c16 = arith.constant 16 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.muli %i, %c16 : i64
  scf.for %j = %c0 to %c10 step %c1 : i64 {
    scf.for %k = %c0 to %c16 step %c1 : i64 {
      %at = arith.addi %start, %k : i64
      %element = sarek.load %rows[%at : i64] : memref<?xf32> -> f32
      %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
      %new = arith.addf %old, %element : f32
      sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
    }
  }
}

// Without a trip, the row may not exist.
// CHECK-LABEL: @maybe_no_trip
// CHECK-NOT: sarek.local
sarek.kernel @maybe_no_trip(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %rows: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias},
    %n: i64 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c16 = arith.constant 16 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.muli %i, %c16 : i64
  scf.for %j = %c0 to %n step %c1 : i64 {
    scf.for %k = %c0 to %c16 step %c1 : i64 {
      %at = arith.addi %start, %k : i64
      %element = sarek.load %rows[%at : i64] : memref<?xf32> -> f32
      %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
      %new = arith.addf %old, %element : f32
      sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
    }
  }
}

// A GPU has too few registers for this row.
// CHECK-LABEL: @long_row
// CHECK-NOT: sarek.local
sarek.kernel @long_row(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %rows: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %c129 = arith.constant 129 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.muli %i, %c129 : i64
  scf.for %j = %c0 to %c10 step %c1 : i64 {
    scf.for %k = %c0 to %c129 step %c1 : i64 {
      %at = arith.addi %start, %k : i64
      %element = sarek.load %rows[%at : i64] : memref<?xf32> -> f32
      %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
      %new = arith.addf %old, %element : f32
      sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
    }
  }
}

// A thread that fails the test may have no row.
// CHECK-LABEL: @guarded
// CHECK-NOT: sarek.local
sarek.kernel @guarded(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %rows: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %c16 = arith.constant 16 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %start = arith.muli %i, %c16 : i64
  scf.for %j = %c0 to %c10 step %c1 : i64 {
    %taken = arith.cmpi slt, %i, %j : i64
    scf.if %taken {
      scf.for %k = %c0 to %c16 step %c1 : i64 {
        %at = arith.addi %start, %k : i64
        %element = sarek.load %rows[%at : i64] : memref<?xf32> -> f32
        sarek.store %element, %out[%i : i64] : f32 -> memref<?xf32>
      }
    }
  }
}

// CHECK-LABEL: @another_row_each_trip
// CHECK-NOT: sarek.local
sarek.kernel @another_row_each_trip(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %rows: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %c16 = arith.constant 16 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %j = %c0 to %c10 step %c1 : i64 {
    %row = arith.addi %i, %j : i64
    %start = arith.muli %row, %c16 : i64
    scf.for %k = %c0 to %c16 step %c1 : i64 {
      %at = arith.addi %start, %k : i64
      %element = sarek.load %rows[%at : i64] : memref<?xf32> -> f32
      sarek.store %element, %out[%i : i64] : f32 -> memref<?xf32>
    }
  }
}
