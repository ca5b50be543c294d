// RUN: sarek-opt --sarek-lower-to-spirv=block=64 %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FUSED \
// RUN:     --implicit-check-not=spirv.SRem --implicit-check-not=spirv.SMod
// RUN: sarek-opt --sarek-lower-to-spirv='block=64 arch=vulkan1.2+int64+float64' %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SPLIT --implicit-check-not=GL.Fma

// CHECK-LABEL: spirv.func @remainder
// CHECK:       %[[QUOTIENT:.*]] = spirv.SDiv %[[A:.*]], %[[B:.*]] : i32
// CHECK-NEXT:  %[[PRODUCT:.*]] = spirv.IMul %[[QUOTIENT]], %[[B]]
// CHECK-NEXT:  spirv.ISub %[[A]], %[[PRODUCT]]
sarek.kernel @remainder(%out: memref<i32>, %a: i32, %b: i32) {
  %r = arith.remsi %a, %b : i32
  memref.store %r, %out[] : memref<i32>
  sarek.return
}

// CHECK-LABEL: spirv.func @contraction
// CHECK:       spirv.FMul {{.*}} {no_contraction} : f32
// CHECK-NEXT:  spirv.FAdd {{.*}} {no_contraction} : f32
// CHECK-NEXT:  spirv.FSub %{{[0-9]+}}, %{{[0-9]+}} : f32
sarek.kernel @contraction(%out: memref<f32>, %a: f32, %b: f32) {
  %product = arith.mulf %a, %b : f32
  %sum = arith.addf %product, %a : f32
  %loose = arith.subf %sum, %b fastmath<fast> : f32
  memref.store %loose, %out[] : memref<f32>
  sarek.return
}

// CHECK-LABEL: spirv.func @fma
// FUSED:       spirv.GL.Fma {{.*}} {no_contraction} : f32
// SPLIT:       spirv.FMul {{.*}} : f64
// SPLIT:       spirv.FConvert {{.*}} : f64 to f32
sarek.kernel @fma(%out: memref<f32>, %a: f32, %b: f32, %c: f32) {
  %r = math.fma %a, %b, %c : f32
  memref.store %r, %out[] : memref<f32>
  sarek.return
}

// A quotient is refined until it is correctly rounded, unless a flag waives it.
// CHECK-LABEL:   spirv.func @divide
// FUSED:         spirv.FDiv
// FUSED-COUNT-6: spirv.GL.Fma
// CHECK:         spirv.Return
// CHECK-LABEL:   spirv.func @divide_roughly
// CHECK:         %[[ROUGH:.*]] = spirv.FDiv
// CHECK-NOT:     spirv.GL.Fma
// CHECK:         spirv.Store {{.*}}, %[[ROUGH]]
sarek.kernel @divide(%out: memref<f32>, %a: f32, %b: f32) {
  %r = arith.divf %a, %b : f32
  memref.store %r, %out[] : memref<f32>
  sarek.return
}

sarek.kernel @divide_roughly(%out: memref<f32>, %a: f32, %b: f32) {
  %r = arith.divf %a, %b fastmath<arcp> : f32
  memref.store %r, %out[] : memref<f32>
  sarek.return
}
