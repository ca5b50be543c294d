// RUN: sarek-opt %s --sarek-jam-loops | FileCheck %s

// Two trips share each load. The last of the seven runs by itself.
// CHECK-LABEL: @pairs
// CHECK: scf.for %{{.*}} = %c0_i64 to %c3_i64
// CHECK: %[[SUMS:.*]]:2 = scf.for %{{.*}} to %c100_i64
// CHECK-NEXT: sarek.load
// CHECK-NOT: sarek.load
// CHECK: sarek.store %[[SUMS]]#0
// CHECK: sarek.store %[[SUMS]]#1
// CHECK: %[[LAST:.*]] = scf.for %{{.*}} to %c100_i64
// CHECK: sarek.store %[[LAST]]
// EXAMPLE: --sarek-jam-loops
sarek.kernel @pairs(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [1, 1, 1] attributes {sarek.plan = "jam=2"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c7 = arith.constant 7 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  scf.for %j = %c0 to %c7 step %c1 : i64 {
    %factor = arith.sitofp %j : i64 to f32
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
      %next = math.fma %term, %factor, %so_far : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%j : i64] : f32 -> memref<?xf32>
  }
}
// END EXAMPLE

// A trip's store may change what the next one reads.
// CHECK-LABEL: @aliased
// CHECK-NOT: :2 = scf.for
sarek.kernel @aliased(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [1, 1, 1] attributes {sarek.plan = "jam=2"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c7 = arith.constant 7 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  scf.for %j = %c0 to %c7 step %c1 : i64 {
    %factor = arith.sitofp %j : i64 to f32
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
      %next = math.fma %term, %factor, %so_far : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%j : i64] : f32 -> memref<?xf32>
  }
}

// CHECK-LABEL: @barrier
// CHECK-NOT: :2 = scf.for
sarek.kernel @barrier(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [1, 1, 1] attributes {sarek.plan = "jam=2"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c7 = arith.constant 7 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  scf.for %j = %c0 to %c7 step %c1 : i64 {
    %factor = arith.sitofp %j : i64 to f32
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
      %next = math.fma %term, %factor, %so_far : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%j : i64] : f32 -> memref<?xf32>
    sarek.barrier
  }
}

// The inner loops differ in length.
// CHECK-LABEL: @triangle
// CHECK-NOT: :2 = scf.for
sarek.kernel @triangle(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [1, 1, 1] attributes {sarek.plan = "jam=2"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  scf.for %j = %c0 to %c100 step %c1 : i64 {
    %sum = scf.for %k = %c0 to %j step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%j : i64] : f32 -> memref<?xf32>
  }
}

// Each inner loop starts with the result of the one before.
// CHECK-LABEL: @one_long_sum
// CHECK-NOT: :2 = scf.for
sarek.kernel @one_long_sum(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [1, 1, 1] attributes {sarek.plan = "jam=2"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c7 = arith.constant 7 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %total = scf.for %j = %c0 to %c7 step %c1 iter_args(%before = %zero) -> f32 : i64 {
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %before) -> f32 : i64 {
      %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    scf.yield %sum : f32
  }
  sarek.store %total, %out[%c0 : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @changed_local_array
// CHECK-NOT: :2 = scf.for
sarek.kernel @changed_local_array() block [1, 1, 1] attributes {sarek.plan = "jam=2"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c7 = arith.constant 7 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %own = sarek.local : memref<100xf32>
  scf.for %j = %c0 to %c7 step %c1 : i64 {
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %term = sarek.load %own[%k : i64] : memref<100xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %own[%j : i64] : f32 -> memref<100xf32>
  }
}
