// RUN: sarek-opt --sarek-lower-to-spirv=block=64 %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CAS
// RUN: sarek-opt --sarek-lower-to-spirv='block=64 arch=vulkan1.2+int64+float_atomic_add' %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NATIVE

// NATIVE: AtomicFloat32AddEXT], [SPV_EXT_shader_atomic_float_add]

// CHECK-LABEL: spirv.func @integers
// CHECK:       spirv.AtomicIAdd <Device> <None>
// CHECK:       spirv.AtomicXor <Device> <None>
// CHECK:       spirv.AtomicExchange <Device> <None>
// CHECK:       %[[OLD:.*]] = spirv.AtomicSMin <Workgroup> <None>
// CHECK:       spirv.AtomicCompareExchange <Device> <None> <None> %{{.*}}, %{{.*}}, %[[OLD]] :
sarek.kernel @integers(%a: memref<?xi32>, %x: i32) {
  %i = sarek.thread_id x
  %tile = sarek.shared : memref<64xi32, #gpu.address_space<workgroup>>
  %0 = sarek.atomic add %a[%i], %x : memref<?xi32>
  %1 = sarek.atomic xor %a[%i], %0 : memref<?xi32>
  %2 = sarek.atomic exch %a[%i], %1 : memref<?xi32>
  %3 = sarek.atomic min %tile[%i], %2 : memref<64xi32, #gpu.address_space<workgroup>>
  %4 = sarek.atomic cas %a[%i], %3, %x : memref<?xi32>
  sarek.return
}

// CHECK-LABEL: spirv.func @floats
// NATIVE:      spirv.EXT.AtomicFAdd <Device> <None>
// CAS:         spirv.mlir.loop
// CAS:         spirv.FAdd
// CAS:         spirv.AtomicCompareExchange
sarek.kernel @floats(%a: memref<?xf32>, %x: f32) {
  %i = sarek.thread_id x
  %0 = sarek.atomic add %a[%i], %x : memref<?xf32>
  sarek.return
}
