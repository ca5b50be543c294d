// A wide access is one instruction, unless its array is a thread's own.

// RUN: sarek-opt --convert-sarek-to-gpu --convert-sarek-to-spirv %s | FileCheck %s

// CHECK: !spirv.array<16 x vector<4xi32>>, Workgroup
// CHECK: spirv.Load "PhysicalStorageBuffer" {{.*}} ["Aligned", 16] : vector<4xf32>
// CHECK: spirv.Store "Workgroup" {{.*}} : vector<4xi32>
// CHECK: spirv.Load "Workgroup" {{.*}} : i32
// CHECK-COUNT-2: spirv.Store "Function" {{.*}} : i32
// CHECK: spirv.Store "PhysicalStorageBuffer" {{.*}} ["Aligned", 8] : vector<2xf32>
!tile = memref<64xf32, #gpu.address_space<workgroup>>
sarek.kernel @wide(%data: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
                   %i: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>}) block [1, 1, 1] {
  %tile = sarek.shared : !tile
  %own = sarek.local : memref<64xf32>
  %four = sarek.load %data[%i : i64] : memref<?xf32> -> vector<4xf32>
  sarek.store %four, %tile[%i : i64] : vector<4xf32> -> !tile
  %one = sarek.load %tile[%i : i64] : !tile -> f32
  %two = vector.broadcast %one : f32 to vector<2xf32>
  sarek.store %two, %own[%i : i64] : vector<2xf32> -> memref<64xf32>
  sarek.store %two, %data[%i : i64] : vector<2xf32> -> memref<?xf32>
}
