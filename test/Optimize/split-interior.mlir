// RUN: sarek-opt %s --sarek-split-interior | FileCheck %s
// RUN: sarek-opt %s --sarek-split-interior=barriers=false | FileCheck %s --check-prefix=NO-BARRIERS

// Blocks 1 to 8 of the ten need neither clamp.
// CHECK-LABEL: @clamps
// CHECK: %[[FROM_FIRST:.*]] = arith.addi %{{.*}}, %c-1_i32
// CHECK: arith.cmpi ule, %[[FROM_FIRST]], %c7_i32
// CHECK: scf.if
// CHECK-NOT: arith.{{min|max}}
// CHECK: } else {
// CHECK-DAG: arith.maxsi
// CHECK-DAG: arith.minsi
// EXAMPLE: --sarek-split-interior
sarek.kernel @clamps(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c639 = arith.constant 639 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %before = arith.subi %i, %c1 : i64
  %after = arith.addi %i, %c1 : i64
  %left = arith.maxsi %before, %c0 : i64
  %right = arith.minsi %after, %c639 : i64
  %a = sarek.load %in[%left : i64] : memref<?xf32> -> f32
  %b = sarek.load %in[%right : i64] : memref<?xf32> -> f32
  %sum = arith.addf %a, %b : f32
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// CHECK-LABEL: @periodic
// CHECK: sarek.likely
// CHECK-NOT: arith.rem
// CHECK: } else {
// CHECK-COUNT-2: arith.remui
sarek.kernel @periodic(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>} {
  %c1 = arith.constant 1 : i64
  %c639 = arith.constant 639 : i64
  %c640 = arith.constant 640 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %before = arith.addi %i, %c639 : i64
  %after = arith.addi %i, %c1 : i64
  %left = arith.remui %before, %c640 : i64
  %right = arith.remui %after, %c640 : i64
  %a = sarek.load %in[%left : i64] : memref<?xf32> -> f32
  %b = sarek.load %in[%right : i64] : memref<?xf32> -> f32
  %sum = arith.addf %a, %b : f32
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// The guards differ within every block, but inner blocks stay inside the array.
// CHECK-LABEL: @guarded_loads
// CHECK: sarek.likely
// CHECK-NEXT: scf.if
// CHECK-NOT: scf.if
// CHECK: sarek.load
// CHECK: arith.select
// CHECK: } else {
// CHECK: scf.if
// CHECK: sarek.load
sarek.kernel @guarded_loads(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.elements = 640})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>} {
  %c1 = arith.constant 1 : i64
  %c5 = arith.constant 5 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %sum = scf.for %k = %c1 to %c5 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %at = arith.subi %i, %k : i64
    %inside = arith.cmpi sge, %t, %k : i64
    %term = scf.if %inside -> f32 {
      %element = sarek.load %in[%at : i64] : memref<?xf32> -> f32
      scf.yield %element : f32
    } else {
      scf.yield %zero : f32
    }
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// Without its size, nothing shows that a load stays inside the array.
// CHECK-LABEL: @unknown_size
// CHECK-NOT: sarek.likely
sarek.kernel @unknown_size(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>} {
  %c1 = arith.constant 1 : i64
  %c5 = arith.constant 5 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %sum = scf.for %k = %c1 to %c5 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %at = arith.subi %i, %k : i64
    %inside = arith.cmpi sge, %t, %k : i64
    %term = scf.if %inside -> f32 {
      %element = sarek.load %in[%at : i64] : memref<?xf32> -> f32
      scf.yield %element : f32
    } else {
      scf.yield %zero : f32
    }
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @unknown_grid
// CHECK-NOT: sarek.likely
sarek.kernel @unknown_grid(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c639 = arith.constant 639 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %before = arith.subi %i, %c1 : i64
  %after = arith.addi %i, %c1 : i64
  %left = arith.maxsi %before, %c0 : i64
  %right = arith.minsi %after, %c639 : i64
  %a = sarek.load %in[%left : i64] : memref<?xf32> -> f32
  %b = sarek.load %in[%right : i64] : memref<?xf32> -> f32
  %sum = arith.addf %a, %b : f32
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
}

// A block takes one side as a whole, so each side may have the barrier.
// CHECK-LABEL: @barrier
// CHECK: sarek.barrier
// CHECK-NEXT: } else {
// CHECK: sarek.barrier
// NO-BARRIERS-LABEL: @barrier
// NO-BARRIERS-NOT: sarek.likely
sarek.kernel @barrier(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] attributes {sarek.grid = array<i32: 10, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c639 = arith.constant 639 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %before = arith.subi %i, %c1 : i64
  %after = arith.addi %i, %c1 : i64
  %left = arith.maxsi %before, %c0 : i64
  %right = arith.minsi %after, %c639 : i64
  %a = sarek.load %in[%left : i64] : memref<?xf32> -> f32
  %b = sarek.load %in[%right : i64] : memref<?xf32> -> f32
  %sum = arith.addf %a, %b : f32
  sarek.store %sum, %out[%i : i64] : f32 -> memref<?xf32>
  sarek.barrier
}
