// What a launch shows about its buffers reaches the driver.

// RUN: sarek-opt --convert-sarek-to-gpu --convert-sarek-to-spirv %s | FileCheck %s

// CHECK-LABEL: spirv.func @pairs
// CHECK:       spirv.ConvertUToPtr {{.*}}(f32 [0, {{Restrict, NonWritable|NonWritable, Restrict}}])
// CHECK:       spirv.Load "PhysicalStorageBuffer" {{.*}} ["Aligned", 8] : f32
// CHECK:       spirv.ConvertUToPtr {{.*}}(f32 [0])
// CHECK:       spirv.Store "PhysicalStorageBuffer" {{.*}} ["Aligned", 4] : f32
sarek.kernel @pairs(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias,
                        sarek.align = 16 : i64}) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %i = sarek.widen %t
  %two = arith.constant 2 : i64
  %even = arith.muli %i, %two : i64
  %v = sarek.load %in[%even : i64] : memref<?xf32> -> f32
  sarek.store %v, %out[%even : i64] : f32 -> memref<?xf32>
  sarek.return
}
