// RUN: sarek-opt %s --sarek-keep-in-registers=local-arrays | FileCheck %s

// CHECK-LABEL: @sum
// CHECK: %[[START:.*]] = sarek.load %arg0
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args(%{{.*}} = %[[START]])
// CHECK-NOT: %arg0
// CHECK: scf.yield
// CHECK: sarek.store %[[SUM]], %arg0
// EXAMPLE: --sarek-keep-in-registers
sarek.kernel @sum(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
    %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
    %new = arith.addf %old, %term : f32
    sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
  }
}
// END EXAMPLE

// A loop without a trip touches nothing, so the element may not even exist.
// CHECK-LABEL: @maybe_no_trip
// CHECK: %[[RUNS:.*]] = arith.cmpi {{slt|sgt}}
// CHECK: scf.if %[[RUNS]]
// CHECK-NEXT: sarek.load %arg0
// CHECK: scf.for {{.*}} iter_args
// CHECK: scf.if %[[RUNS]]
// CHECK-NEXT: sarek.store
sarek.kernel @maybe_no_trip(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %n: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %c0 to %n step %c1 : i64 {
    %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
    %new = arith.addf %old, %old : f32
    sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// The store before the loop gives the first value, and is the only one left.
// CHECK-LABEL: @initialized
// CHECK-NOT: sarek.store
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args(%{{.*}} = %arg2)
// CHECK-NOT: sarek.load
// CHECK: sarek.store %[[SUM]]
sarek.kernel @initialized(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %n: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>},
    %first: f32 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  sarek.store %first, %out[%i : i64] : f32 -> memref<?xf32>
  scf.for %k = %c0 to %n step %c1 : i64 {
    %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
    %new = arith.addf %old, %old : f32
    sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// CHECK-LABEL: @aliased
// CHECK-NOT: iter_args
sarek.kernel @aliased(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.small})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
    %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
    %new = arith.addf %old, %term : f32
    sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// One of the terms may be the sum itself.
// CHECK-LABEL: @reads_own_array
// CHECK-NOT: iter_args
sarek.kernel @reads_own_array(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small})
    block [1, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c5 = arith.constant 5 : i64
  %c100 = arith.constant 100 : i64
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %old = sarek.load %out[%c5 : i64] : memref<?xf32> -> f32
    %term = sarek.load %out[%k : i64] : memref<?xf32> -> f32
    %new = arith.addf %old, %term : f32
    sarek.store %new, %out[%c5 : i64] : f32 -> memref<?xf32>
  }
}

// Other threads may read the element between the barriers.
// CHECK-LABEL: @barrier
// CHECK-NOT: iter_args
sarek.kernel @barrier(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
    %new = arith.addf %old, %old : f32
    sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
    sarek.barrier
  }
}

// A thread that never takes the branch must not store at all.
// CHECK-LABEL: @maybe_no_store
// CHECK-NOT: iter_args
sarek.kernel @maybe_no_store(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %n: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %taken = arith.cmpi eq, %k, %n : i64
    scf.if %taken {
      %old = sarek.load %out[%i : i64] : memref<?xf32> -> f32
      %new = arith.addf %old, %old : f32
      sarek.store %new, %out[%i : i64] : f32 -> memref<?xf32>
    }
  }
}

// CHECK-LABEL: @local_array
// CHECK-NOT: sarek.local
// CHECK: %[[LAST:.*]] = scf.for {{.*}} iter_args(%{{.*}} = %arg1)
// CHECK: sarek.store %[[LAST]], %arg0
sarek.kernel @local_array(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %first: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [1, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %own = sarek.local : memref<4xf32>
  sarek.store %first, %own[%c1 : i64] : f32 -> memref<4xf32>
  scf.for %k = %c0 to %c100 step %c1 : i64 {
    %old = sarek.load %own[%c1 : i64] : memref<4xf32> -> f32
    %new = arith.addf %old, %old : f32
    sarek.store %new, %own[%c1 : i64] : f32 -> memref<4xf32>
  }
  %last = sarek.load %own[%c1 : i64] : memref<4xf32> -> f32
  sarek.store %last, %out[%c0 : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @unknown_index
// CHECK: sarek.local
sarek.kernel @unknown_index(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %first: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>},
    %at: i64 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [1, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %own = sarek.local : memref<4xf32>
  sarek.store %first, %own[%c1 : i64] : f32 -> memref<4xf32>
  %last = sarek.load %own[%at : i64] : memref<4xf32> -> f32
  sarek.store %last, %out[%c0 : i64] : f32 -> memref<?xf32>
}
