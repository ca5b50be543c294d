// Round trips of arrays and atomics.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

#shared = #gpu.address_space<workgroup>

// CHECK-LABEL: sarek.kernel @arrays
// CHECK-SAME: (%[[N:.*]]: index, %[[L:.*]]: i64)
sarek.kernel @arrays(%n: index, %l: i64) {
  // CHECK-NEXT: sarek.shared : memref<16x17xf32, #gpu.address_space<workgroup>>
  // CHECK-NEXT: sarek.shared(%[[N]], %[[N]]) : memref<?x2x?xi8, #gpu
  // CHECK-NEXT: sarek.shared(%[[L]] : i64) : memref<?xi1, #gpu
  // CHECK-NEXT: sarek.local : memref<4x!sarek.tuple<i32, f64>>
  %0 = sarek.shared : memref<16x17xf32, #shared>
  %1 = sarek.shared(%n, %n) : memref<?x2x?xi8, #shared>
  %2 = sarek.shared(%l : i64) : memref<?xi1, #shared>
  %3 = sarek.local : memref<4x!sarek.tuple<i32, f64>>
}

// CHECK-LABEL: sarek.kernel @atomics
// CHECK-SAME: (%[[A:.*]]: memref<?x?xi64>, %[[B:.*]]: memref<f32>, %[[I:.*]]: index, %[[L:.*]]: i64, %[[X:.*]]: f32)
sarek.kernel @atomics(%a: memref<?x?xi64>, %b: memref<f32>, %i: index, %l: i64, %x: f32) {
  // CHECK-NEXT: = sarek.atomic add %[[A]][%[[I]], %[[I]]], %[[L]] : memref<?x?xi64>
  // CHECK-NEXT: = sarek.atomic umin %[[A]][%[[L]], %[[L]] : i64], %[[L]] : memref<?x?xi64>
  // CHECK-NEXT: = sarek.atomic cas %[[B]][], %[[X]], %[[X]] : memref<f32>
  // CHECK-NEXT: = sarek.atomic load %[[B]][] : memref<f32>
  // CHECK-NEXT: {{^ *}}sarek.atomic store %[[B]][], %[[X]] : memref<f32>
  %0 = sarek.atomic add %a[%i, %i], %l : memref<?x?xi64>
  %1 = sarek.atomic umin %a[%l, %l : i64], %l : memref<?x?xi64>
  %2 = sarek.atomic cas %b[], %x, %x : memref<f32>
  %3 = sarek.atomic load %b[] : memref<f32>
  sarek.atomic store %b[], %x : memref<f32>
}
