// RUN: sarek-opt %s --sarek-lower-to-core --sarek-expand-math \
// RUN:   | FileCheck %s --implicit-check-not=sarek.math --implicit-check-not=sarek.approx
// RUN: sarek-opt %s --sarek-lower-to-core --sarek-expand-math=approximations \
// RUN:   | FileCheck %s --check-prefix=APPROX --implicit-check-not=sarek.math

// CHECK-LABEL: @power
// CHECK: math.fma
// APPROX-LABEL: @power
// APPROX: sarek.approx exp2
// EXAMPLE: --sarek-lower-to-core --sarek-expand-math --canonicalize
sarek.kernel @power(%out: memref<f32>, %x: f32) {
  %y = math.exp2 %x : f32
  memref.store %y, %out[] : memref<f32>
}
// END EXAMPLE

// CHECK-LABEL: @half
// CHECK: %[[SUM:.*]] = arith.addf {{.*}} : f32
// CHECK: arith.truncf %[[SUM]] : f32 to f16
sarek.kernel @half(%out: memref<f16>, %x: f16, %y: f16) {
  %sum = arith.addf %x, %y : f16
  memref.store %sum, %out[] : memref<f16>
}

// Exact functions stay for the code generator.
// CHECK-LABEL: @exact
// CHECK: math.sqrt %arg1 : f64
sarek.kernel @exact(%out: memref<f64>, %x: f64) {
  %root = math.sqrt %x : f64
  memref.store %root, %out[] : memref<f64>
}
