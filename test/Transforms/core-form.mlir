// RUN: sarek-opt %s --sarek-lower-to-core | FileCheck %s
// RUN: sarek-opt %s --sarek-lower-to-core=checked | FileCheck %s --check-prefix=CHECKED

// CHECK-LABEL: @strided
// CHECK-SAME: %[[DATA:.*]]: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>}
// CHECK-SAME: %[[STRIDE:[a-z0-9]*]]: i64 {sarek.slot = #sarek.slot<stride, 0, 0>}
// CHECK: %[[ROW:.*]] = arith.muli %{{.*}}, %[[STRIDE]]
// CHECK: %[[AT:.*]] = arith.addi %{{.*}}, %[[ROW]]
// CHECK: sarek.store %{{.*}}, %[[DATA]][%[[AT]] : i64]
// CHECKED-LABEL: @strided
// CHECKED: sarek.check bounds %{{.*}}, "axis 0"
// CHECKED: sarek.check bounds %{{.*}}, "axis 1"
// CHECKED: sarek.store
sarek.kernel @strided(%a: memref<?x8xf32, strided<[?, 1]>>, %v: f32) {
  %x = sarek.thread_id x
  %y = sarek.thread_id y
  memref.store %v, %a[%y, %x] : memref<?x8xf32, strided<[?, 1]>>
}

// A buffer of records is bytes.
// CHECK-LABEL: @records
// CHECK-DAG: %[[SIZE:.*]] = arith.constant 16 : i64
// CHECK-DAG: %[[OFFSET:.*]] = arith.constant 8 : i64
// CHECK: %[[FIRST:.*]] = arith.muli %{{.*}}, %[[SIZE]]
// CHECK: %[[AT:.*]] = arith.addi %[[FIRST]], %[[OFFSET]]
// CHECK: sarek.store %{{.*}}[%[[AT]] : i64] : f64 -> memref<?xi8>
!Sample = !sarek.record<Sample, kind: ui8, value: f64>
sarek.kernel @records(%samples: memref<?x!Sample>, %i: index, %v: f64) {
  sarek.store_member %v, %samples[%i]["value"] : memref<?x!Sample>
}

// CHECK-LABEL: @chosen_buffer
// CHECK: scf.if
// CHECK-NEXT: sarek.store
// CHECK-NEXT: else
// CHECK-NEXT: sarek.store
sarek.kernel @chosen_buffer(%a: memref<f32>, %b: memref<f32>, %first: i1, %v: f32) {
  %chosen = arith.select %first, %a, %b : memref<f32>
  memref.store %v, %chosen[] : memref<f32>
}

// CHECK-LABEL: @early_return
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt, %{{.*}} : i32
// CHECK: scf.if %[[INSIDE]] {
// CHECK-NEXT: sarek.store
sarek.kernel @early_return(%a: memref<f32>, %n: i32, %v: f32) {
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }
  memref.store %v, %a[] : memref<f32>
}

// CHECK-LABEL: @arithmetic
// CHECK: %[[COUNT:.*]] = arith.andi %{{.*}}, %c31_i32
// CHECK: arith.shli %{{.*}}, %[[COUNT]] : i32
// CHECK: %[[DIVISOR:.*]] = arith.select %{{.*}}, %c1_i32
// CHECK: arith.divsi %{{.*}}, %[[DIVISOR]]
// CHECKED-LABEL: @arithmetic
// CHECKED: sarek.check division
sarek.kernel @arithmetic(%out: memref<i32>, %a: i32, %b: i32) {
  %shifted = arith.shli %a, %b overflow<nsw> : i32
  %quotient = arith.divsi %shifted, %b : i32
  memref.store %quotient, %out[] : memref<i32>
}

// The host's library must not fold it.
// CHECK-LABEL: @constant_math
// CHECK: sarek.math exp
sarek.kernel @constant_math(%out: memref<f32>) {
  %one = arith.constant 1.0 : f32
  %e = math.exp %one : f32
  memref.store %e, %out[] : memref<f32>
}
