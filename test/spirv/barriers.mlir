// RUN: sarek-opt --sarek-lower-to-spirv=block=64 %s | FileCheck %s

// A barrier orders buffers too, which must be coherent for that.
// CHECK-LABEL: spirv.func @exchange
// CHECK:       spirv.ConvertUToPtr {{.*}}(f32 [0, Coherent])
// CHECK:       spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
// CHECK:       spirv.MemoryBarrier <Device>, <AcquireRelease|UniformMemory|WorkgroupMemory>
// CHECK:       spirv.ControlBarrier <Subgroup>, <Subgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
sarek.kernel @exchange(%data: memref<?xf32>, %x: f32) {
  %t = sarek.thread_id x
  memref.store %x, %data[%t] : memref<?xf32>
  sarek.barrier
  sarek.fence device
  sarek.warp_barrier
  sarek.return
}

// CHECK-LABEL: spirv.func @alone
// CHECK:       spirv.ConvertUToPtr {{.*}}(f32 [0])
sarek.kernel @alone(%data: memref<f32>, %x: f32) {
  memref.store %x, %data[] : memref<f32>
  sarek.return
}
