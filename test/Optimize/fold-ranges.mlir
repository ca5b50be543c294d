// RUN: sarek-opt %s --sarek-lower-to-core --sarek-fold-ranges=unroll-all --canonicalize | FileCheck %s

// CHECK-LABEL: @proven
// CHECK-NOT: scf.if
// CHECK: sarek.store
// EXAMPLE: --sarek-lower-to-core --sarek-fold-ranges --canonicalize
sarek.kernel @proven(%out: memref<?xi32>) block [256, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %i = sarek.global_id x
  %n = arith.constant 1024 : index
  %inside = arith.cmpi slt, %i, %n : index
  scf.if %inside {
    %one = arith.constant 1 : i32
    memref.store %one, %out[%i] : memref<?xi32>
  }
}
// END EXAMPLE

// CHECK-LABEL: @one_short
// CHECK: scf.if
sarek.kernel @one_short(%out: memref<?xi32>) block [256, 1, 1] attributes {sarek.grid = array<i32: 4, 1, 1>} {
  %i = sarek.global_id x
  %n = arith.constant 1023 : index
  %inside = arith.cmpi slt, %i, %n : index
  scf.if %inside {
    %one = arith.constant 1 : i32
    memref.store %one, %out[%i] : memref<?xi32>
  }
}

// A sum that may wrap proves nothing.
// CHECK-LABEL: @wraps
// CHECK: scf.if
sarek.kernel @wraps(%out: memref<?xi32>) block [256, 1, 1] {
  %t = sarek.thread_id x : i32
  %high = arith.constant 2147483600 : i32
  %sum = arith.addi %t, %high : i32
  %zero = arith.constant 0 : i32
  %positive = arith.cmpi sgt, %sum, %zero : i32
  scf.if %positive {
    %at = sarek.thread_id x
    memref.store %sum, %out[%at] : memref<?xi32>
  }
}

// CHECK-LABEL: @halving
// CHECK-NOT: scf.while
// CHECK-COUNT-3: sarek.barrier
// CHECK-NOT: sarek.barrier
sarek.kernel @halving() block [8, 1, 1] {
  %four = arith.constant 4 : i32
  %two = arith.constant 2 : i32
  %zero = arith.constant 0 : i32
  scf.while (%stride = %four) : (i32) -> i32 {
    %more = arith.cmpi sgt, %stride, %zero : i32
    scf.condition(%more) %stride : i32
  } do {
  ^bb0(%stride: i32):
    sarek.barrier
    %next = arith.divsi %stride, %two : i32
    scf.yield %next : i32
  }
}

// Every thread makes 100 trips, and the first three make one more.
// CHECK-LABEL: @strided
// CHECK: scf.for %{{.*}} = %c0_i64 to %c100_i64 step %c1_i64
// CHECK: scf.if
sarek.kernel @strided(%out: memref<?xi32>) block [10, 1, 1] {
  %t = sarek.thread_id x
  %n = arith.constant 1003 : index
  %step = arith.constant 10 : index
  %one = arith.constant 1 : i32
  scf.for %i = %t to %n step %step {
    memref.store %one, %out[%i] : memref<?xi32>
  }
}

// The bounds of a loop say nothing about the values that it carries.
// CHECK-LABEL: @carried
// CHECK: scf.for {{.*}} iter_args(%[[VALUE:.*]] = %{{.*}})
// CHECK: arith.shrsi %[[VALUE]]
sarek.kernel @carried(%out: memref<?xi32>, %first: i32) block [1, 1, 1] {
  %t = sarek.thread_id x
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %sixteen = arith.constant 16 : i32
  %n = arith.constant 101 : i32
  %last = scf.for %i = %zero to %n step %one iter_args(%value = %first) -> (i32) : i32 {
    %high = arith.shrsi %value, %sixteen : i32
    %next = arith.addi %value, %high : i32
    scf.yield %next : i32
  }
  memref.store %last, %out[%t] : memref<?xi32>
}
