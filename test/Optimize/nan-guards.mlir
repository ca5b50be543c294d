// RUN: sarek-opt %s --sarek-lower-to-core --canonicalize --cse --sarek-drop-nan-guards | FileCheck %s

// CHECK-LABEL: @variables
// CHECK-NOT: arith.select
// CHECK: arith.maxnumf
// CHECK-NOT: arith.select
// CHECK: arith.minnumf
// EXAMPLE: --sarek-lower-to-core --sarek-drop-nan-guards --canonicalize
sarek.kernel @variables(%out: memref<f32>, %x: f32, %y: f32) {
  %one = arith.constant 1.0 : f32
  %larger = arith.maxnumf %x, %y : f32
  %clamped = arith.minnumf %one, %larger : f32
  memref.store %clamped, %out[] : memref<f32>
}
// END EXAMPLE

// CHECK-LABEL: @signalling
// CHECK: %[[ONE:.*]] = arith.constant 1.0
// CHECK: sarek.store %[[ONE]]
sarek.kernel @signalling(%out: memref<f32>) {
  %nan = arith.constant 0x7F800001 : f32
  %one = arith.constant 1.0 : f32
  %larger = arith.maxnumf %nan, %one : f32
  memref.store %larger, %out[] : memref<f32>
}
