// What --sarek-fold-ranges does with divisions, clamps, windows, tables and
// early returns.

// RUN: sarek-opt %s --sarek-fold-ranges=unroll-short --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @digits
// CHECK-DAG: %[[X:.*]] = sarek.thread_id x
// CHECK-DAG: %[[Y:.*]] = sarek.thread_id y
// CHECK: sarek.store %[[X]]
// CHECK: sarek.store %[[Y]]
// CHECK: %[[HALF:.*]] = arith.divui %[[Y]], %c2_i32
// CHECK: sarek.store %[[HALF]]
sarek.kernel @digits(
    %out: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [16, 8, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c16_i32 = arith.constant 16 : i32
  %c32_i32 = arith.constant 32 : i32
  %x = sarek.thread_id x : i32
  %y = sarek.thread_id y : i32
  %start = arith.muli %y, %c16_i32 : i32
  %flat = arith.addi %start, %x : i32
  %low = arith.remui %flat, %c16_i32 : i32
  sarek.store %low, %out[%c0 : i64] : i32 -> memref<?xi32>
  %high = arith.divui %flat, %c16_i32 : i32
  sarek.store %high, %out[%c1 : i64] : i32 -> memref<?xi32>
  %half = arith.divui %flat, %c32_i32 : i32
  sarek.store %half, %out[%c2 : i64] : i32 -> memref<?xi32>
}

// With 17 threads in a row, the digits mix.
// CHECK-LABEL: @carries
// CHECK: %[[LOW:.*]] = arith.remui %{{.*}}, %c16_i32
// CHECK: sarek.store %[[LOW]]
sarek.kernel @carries(
    %out: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [17, 8, 1] {
  %c0 = arith.constant 0 : i64
  %c16_i32 = arith.constant 16 : i32
  %x = sarek.thread_id x : i32
  %y = sarek.thread_id y : i32
  %start = arith.muli %y, %c16_i32 : i32
  %flat = arith.addi %start, %x : i32
  %low = arith.remui %flat, %c16_i32 : i32
  sarek.store %low, %out[%c0 : i64] : i32 -> memref<?xi32>
}

// `3 * y` may wrap, and is then no multiple of three.
// CHECK-LABEL: @dividend_may_wrap
// CHECK: %[[LOW:.*]] = arith.remui %{{.*}}, %c3_i32
// CHECK: sarek.store %[[LOW]]
sarek.kernel @dividend_may_wrap(
    %out: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %y: i32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [3, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c3_i32 = arith.constant 3 : i32
  %x = sarek.thread_id x : i32
  %start = arith.muli %y, %c3_i32 : i32
  %flat = arith.addi %start, %x : i32
  %low = arith.remui %flat, %c3_i32 : i32
  sarek.store %low, %out[%c0 : i64] : i32 -> memref<?xi32>
}

// Below zero, a signed remainder is negative.
// CHECK-LABEL: @negative_dividend
// CHECK: %[[LOW:.*]] = arith.remsi %{{.*}}, %c16_i32
// CHECK: sarek.store %[[LOW]]
sarek.kernel @negative_dividend(
    %out: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [16, 8, 1] {
  %c0 = arith.constant 0 : i64
  %c16_i32 = arith.constant 16 : i32
  %x = sarek.thread_id x : i32
  %y = sarek.thread_id y : i32
  %start = arith.muli %y, %c16_i32 : i32
  %flat = arith.addi %start, %x : i32
  %shifted = arith.subi %flat, %c16_i32 : i32
  %low = arith.remsi %shifted, %c16_i32 : i32
  sarek.store %low, %out[%c0 : i64] : i32 -> memref<?xi32>
}

// CHECK-LABEL: @clamps
// CHECK: %[[NEXT:.*]] = arith.addi
// CHECK: sarek.store %[[NEXT]]
// CHECK: %[[CLAMPED:.*]] = arith.minsi %{{.*}}, %c15_i32
// CHECK: sarek.store %[[CLAMPED]]
sarek.kernel @clamps(
    %out: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [16, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c1_i32 = arith.constant 1 : i32
  %c15_i32 = arith.constant 15 : i32
  %c16_i32 = arith.constant 16 : i32
  %x = sarek.thread_id x : i32
  %next = arith.addi %x, %c1_i32 : i32
  %idle = arith.minsi %next, %c16_i32 : i32
  sarek.store %idle, %out[%c0 : i64] : i32 -> memref<?xi32>
  %needed = arith.minsi %next, %c15_i32 : i32
  sarek.store %needed, %out[%c1 : i64] : i32 -> memref<?xi32>
}

// CHECK-LABEL: @window
// CHECK: scf.for %{{.*}} = %c0_i64 to %c3_i64
// CHECK-DAG: arith.cmpi sge, %[[AT:.*]], %c0_i64
// CHECK-DAG: arith.cmpi slt, %[[AT]], %c60_i64
// CHECK: scf.if
// CHECK-NEXT: sarek.load %arg1[%[[AT]] : i64]
sarek.kernel @window(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c60 = arith.constant 60 : i64
  %zero = arith.constant 0.0 : f32
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %before = arith.subi %t, %c1 : i64
  %after = arith.addi %t, %c2 : i64
  %begin = arith.maxsi %before, %c0 : i64
  %end = arith.minsi %after, %c60 : i64
  %sum = scf.for %k = %begin to %end step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%t : i64] : f32 -> memref<?xf32>
}

// The full window has no fixed length.
// CHECK-LABEL: @growing_window
// CHECK: %[[BEGIN:.*]] = arith.maxsi
// CHECK: scf.for %{{.*}} = %[[BEGIN]]
sarek.kernel @growing_window(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c60 = arith.constant 60 : i64
  %zero = arith.constant 0.0 : f32
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %before = arith.subi %t, %c1 : i64
  %after = arith.muli %t, %c2 : i64
  %begin = arith.maxsi %before, %c0 : i64
  %end = arith.minsi %after, %c60 : i64
  %sum = scf.for %k = %begin to %end step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%t : i64] : f32 -> memref<?xf32>
}

// The end wraps for the greatest centres, and the loop then makes no trip.
// CHECK-LABEL: @window_may_wrap
// CHECK: %[[BEGIN:.*]] = arith.maxsi
// CHECK: scf.for %{{.*}} = %[[BEGIN]]
sarek.kernel @window_may_wrap(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>},
    %centre: i64 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [64, 1, 1] {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c60 = arith.constant 60 : i64
  %zero = arith.constant 0.0 : f32
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %before = arith.subi %centre, %c1 : i64
  %after = arith.addi %centre, %c2 : i64
  %begin = arith.maxsi %before, %c0 : i64
  %end = arith.minsi %after, %c60 : i64
  %sum = scf.for %k = %begin to %end step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %term = sarek.load %in[%k : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%t : i64] : f32 -> memref<?xf32>
}

// With a known grid, the short loop is unrolled, and its indices are known.
// CHECK-LABEL: @table
// CHECK: sarek.store %c2_i32
// CHECK: sarek.store %c3_i32
// CHECK: sarek.store %c5_i32
// CHECK: %[[PRIME:.*]] = sarek.load
// CHECK: sarek.store %[[PRIME]]
sarek.kernel @table(
    %out: memref<?xi32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %at: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [1, 1, 1] attributes {sarek.grid = array<i32: 1, 1, 1>} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %primes = sarek.table dense<[2, 3, 5]> : tensor<3xi32> as memref<3xi32>
  scf.for %k = %c0 to %c3 step %c1 : i64 {
    %known = sarek.load %primes[%k : i64] : memref<3xi32> -> i32
    sarek.store %known, %out[%k : i64] : i32 -> memref<?xi32>
  }
  %unknown = sarek.load %primes[%at : i64] : memref<3xi32> -> i32
  sarek.store %unknown, %out[%c3 : i64] : i32 -> memref<?xi32>
}

// CHECK-LABEL: @early_return
// CHECK: %[[BELOW:.*]] = arith.cmpi slt, %{{.*}}, %arg1
// CHECK: %[[ABOVE:.*]] = arith.cmpi sge, %{{.*}}, %c3_i32
// CHECK: %[[WORKS:.*]] = arith.andi %[[BELOW]], %[[ABOVE]]
// CHECK: scf.if %[[WORKS]]
// CHECK-NEXT: sarek.store
sarek.kernel @early_return(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %n: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [64, 1, 1] {
  %c3 = arith.constant 3 : i64
  %zero = arith.constant 0.0 : f32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %late = arith.cmpi sge, %i, %n : i64
  %early = arith.cmpi slt, %i, %c3 : i64
  %idle = arith.ori %late, %early : i1
  scf.if %idle {
  } else {
    sarek.store %zero, %out[%i : i64] : f32 -> memref<?xf32>
  }
}

// A NaN fails both `x < 0` and `x >= 0`, so it must still get to the store.
// CHECK-LABEL: @early_return_on_floats
// CHECK: arith.cmpf olt
// CHECK: %[[WORKS:.*]] = arith.xori
// CHECK: scf.if %[[WORKS]]
// CHECK-NEXT: sarek.store
sarek.kernel @early_return_on_floats(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %x: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [1, 1, 1] {
  %c0 = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f32
  %idle = arith.cmpf olt, %x, %zero : f32
  scf.if %idle {
  } else {
    sarek.store %x, %out[%c0 : i64] : f32 -> memref<?xf32>
  }
}
