// Math comes from the library. The driver's functions serve only where the
// architecture vouches for them.

// RUN: sarek-opt --sarek-lower-to-spirv=block=64 %s | FileCheck %s \
// RUN:   --implicit-check-not='spirv.GL.{{Exp|Log|Pow|Asin|Atan|Round}}'
// RUN: sarek-opt %s \
// RUN:   --sarek-lower-to-spirv='block=64 arch=vulkan1.2+int64+float64+fused_fma+approx' \
// RUN:   | FileCheck %s --check-prefix=APPROX

// CHECK-LABEL:  spirv.func @single
// APPROX-LABEL: spirv.func @single
// APPROX:       spirv.GL.Exp2
sarek.kernel @single(%out: memref<f32>, %x: f32, %y: f32) {
  %a = math.asin %x : f32
  %b = math.powf %a, %y : f32
  %c = math.exp2 %b : f32
  memref.store %c, %out[] : memref<f32>
  sarek.return
}

// CHECK-LABEL:  spirv.func @double
// CHECK:        spirv.GL.Fma {{.*}} : f64
// APPROX-LABEL: spirv.func @double
// APPROX-NOT:   spirv.GL.Exp2
sarek.kernel @double(%out: memref<f64>, %x: f64, %y: f64) {
  %a = math.atan2 %x, %y : f64
  %b = math.cbrt %a : f64
  %c = math.exp2 %b : f64
  %d = math.erf %c : f64
  %e = math.trunc %d : f64
  %f = arith.addf %e, %x : f64
  %g = math.roundeven %f : f64
  memref.store %g, %out[] : memref<f64>
  sarek.return
}
