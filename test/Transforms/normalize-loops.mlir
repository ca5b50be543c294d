// DEFINE: %{prepare} = sarek-opt %s --sarek-lower-to-core
// RUN: %{prepare} --sarek-normalize-loops --canonicalize | FileCheck %s
// RUN: %{prepare} --sarek-normalize-loops=unroll-short --canonicalize | FileCheck %s --check-prefix=SHORT

// The counter could step past the largest i32, so the loop counts its trips.
// CHECK-LABEL: @by_three
// CHECK: arith.divui %{{.*}}, %c3_i32
// CHECK: scf.for %[[TRIP:.*]] = %c0_i32 to %{{.*}} step %c1_i32
// CHECK-NEXT: arith.muli %[[TRIP]], %c3_i32
// EXAMPLE: --sarek-lower-to-core --sarek-normalize-loops --canonicalize
sarek.kernel @by_three(%out: memref<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  scf.for %i = %zero to %n step %three : i32 {
    memref.store %i, %out[] : memref<i32>
  }
}
// END EXAMPLE

// With a constant end, this counter cannot wrap.
// CHECK-LABEL: @known_end
// CHECK: scf.for %{{.*}} = %arg1 to %c100_i32 step %c3_i32
sarek.kernel @known_end(%out: memref<i32>, %first: i32) {
  %end = arith.constant 100 : i32
  %three = arith.constant 3 : i32
  scf.for %i = %first to %end step %three : i32 {
    memref.store %i, %out[] : memref<i32>
  }
}

// CHECK-LABEL: @unknown_step
// CHECK-NOT: scf.for
// CHECK: scf.while
sarek.kernel @unknown_step(%out: memref<i32>, %first: i32, %n: i32, %step: i32) {
  scf.for %i = %first to %n step %step : i32 {
    memref.store %i, %out[] : memref<i32>
  }
}

// The loop makes two trips at a time, and a branch makes the odd one.
// CHECK-LABEL: @hinted
// CHECK: scf.for
// CHECK-COUNT-2: sarek.store
// CHECK-NEXT: }
// CHECK: scf.if
// CHECK: sarek.store
sarek.kernel @hinted(%out: memref<i32>, %first: i32, %n: i32) {
  %one = arith.constant 1 : i32
  scf.for %i = %first to %n step %one : i32 {
    memref.store %i, %out[] : memref<i32>
  } {sarek.unroll = 2 : i32}
}

// CHECK-LABEL: @short
// CHECK: sarek.load
// CHECK-NOT: sarek.load
// SHORT-LABEL: @short
// SHORT: scf.for
// SHORT-COUNT-4: sarek.load
// SHORT: scf.if
sarek.kernel @short(%out: memref<f32>, %in: memref<?xf32>, %first: index, %n: index, %start: f32) {
  %one = arith.constant 1 : index
  %sum = scf.for %i = %first to %n step %one iter_args(%so_far = %start) -> f32 {
    %x = memref.load %in[%i] : memref<?xf32>
    %next = arith.addf %so_far, %x : f32
    scf.yield %next : f32
  }
  memref.store %sum, %out[] : memref<f32>
}
