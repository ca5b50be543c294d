// RUN: sarek-opt %s --sarek-serialize-blocks | FileCheck %s

// CHECK-LABEL: @swap
// CHECK-SAME: block [8, 1, 1]
// CHECK-SAME: sarek.grid = array<i32: 3, 1, 1>, sarek.merged = array<i32: 8, 1, 1>
// CHECK-SAME: sarek.user_block = array<i32: 2, 1, 1>
// CHECK-NOT: sarek.{{shared|local}}
// CHECK: %[[EXISTS:.*]] = arith.cmpi ult, %{{.*}}, %c20_i32
// CHECK: scf.if %[[EXISTS]]
// CHECK: %[[FIRST:.*]] = sarek.load %arg0[%[[AT_FIRST:.*]] : i64]
// CHECK: %[[SECOND:.*]] = sarek.load %arg0[%[[AT_SECOND:.*]] : i64]
// CHECK-NEXT: sarek.store %[[SECOND]], %arg0[%[[AT_FIRST]] : i64]
// CHECK-NEXT: sarek.store %[[FIRST]], %arg0[%[[AT_SECOND]] : i64]
// EXAMPLE: --sarek-serialize-blocks
sarek.kernel @swap(
    %cells: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>})
    block [2, 1, 1] attributes {sarek.grid = array<i32: 20, 1, 1>, sarek.plan = "serial"} {
  %c1 = arith.constant 1 : i64
  %tile = sarek.shared : memref<2xf32, #gpu.address_space<workgroup>>
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %mine = sarek.load %cells[%i : i64] : memref<?xf32> -> f32
  sarek.store %mine, %tile[%t : i64] : f32 -> memref<2xf32, #gpu.address_space<workgroup>>
  sarek.barrier
  %other = arith.subi %c1, %t : i64
  %theirs = sarek.load %tile[%other : i64] : memref<2xf32, #gpu.address_space<workgroup>> -> f32
  sarek.store %theirs, %cells[%i : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// Each lane then has an array of its own. The launch says how many blocks exist.
// CHECK-LABEL: @unknown_index
// CHECK-SAME: %[[BLOCKS:arg[0-9]]]: i32 {sarek.slot = #sarek.slot<grid_size
// CHECK: sarek.local
// CHECK: arith.cmpi ult, %{{.*}}, %[[BLOCKS]]
// CHECK-NOT: sarek.barrier
sarek.kernel @unknown_index(
    %cells: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %at: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [2, 1, 1] attributes {sarek.plan = "serial"} {
  %tile = sarek.shared : memref<2xf32, #gpu.address_space<workgroup>>
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %i_i32 = sarek.global_id x : i32
  %i = sarek.widen %i_i32
  %mine = sarek.load %cells[%i : i64] : memref<?xf32> -> f32
  sarek.store %mine, %tile[%t : i64] : f32 -> memref<2xf32, #gpu.address_space<workgroup>>
  sarek.barrier
  %theirs = sarek.load %tile[%at : i64] : memref<2xf32, #gpu.address_space<workgroup>> -> f32
  sarek.store %theirs, %cells[%i : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @not_asked
// CHECK: sarek.barrier
sarek.kernel @not_asked() block [2, 1, 1] attributes {sarek.grid = array<i32: 20, 1, 1>} {
  sarek.barrier
}

// CHECK-LABEL: @many_threads
// CHECK: sarek.barrier
sarek.kernel @many_threads() block [64, 1, 1] attributes {sarek.grid = array<i32: 20, 1, 1>, sarek.plan = "serial"} {
  sarek.barrier
}

// CHECK-LABEL: @large_tile
// CHECK: sarek.shared
sarek.kernel @large_tile(
    %value: f32 {sarek.slot = #sarek.slot<scalar, 0, 0>})
    block [2, 1, 1] attributes {sarek.grid = array<i32: 20, 1, 1>, sarek.plan = "serial"} {
  %tile = sarek.shared : memref<1025xf32, #gpu.address_space<workgroup>>
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  sarek.store %value, %tile[%t : i64] : f32 -> memref<1025xf32, #gpu.address_space<workgroup>>
}

// Warp ops need each thread in its own lane.
// CHECK-LABEL: @warps
// CHECK-SAME: block [32, 1, 1]
sarek.kernel @warps() block [32, 1, 1] attributes {sarek.grid = array<i32: 20, 1, 1>, sarek.plan = "serial"} {
  sarek.warp_barrier
}
