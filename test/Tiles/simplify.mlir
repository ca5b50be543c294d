// RUN: sarek-opt %s --sarek-desugar --sarek-flatten --sarek-define-arithmetic --canonicalize \
// RUN:   --sarek-simplify-tiles | FileCheck %s

!wide = !sarek.tile<4x8xf32>
!tall = !sarek.tile<8x4xf32>

// CHECK-LABEL: @transposed
// CHECK: sarek.tile_read %arg1{{.*}} size[%c8_i64, %c4_i64] stride[%c1_i64, %c8_i64]
// CHECK-NOT: tile_transpose
// EXAMPLE: --sarek-desugar --sarek-flatten --sarek-define-arithmetic --canonicalize --sarek-simplify-tiles
sarek.kernel @transposed(%out: memref<8x4xf32>, %x: memref<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %t = sarek.tile_load %x[%c0, %c0] : memref<4x8xf32> -> !wide
  %u = sarek.tile_transpose %t : !wide -> !tall
  sarek.tile_store %u, %out[%c0, %c0] : !tall -> memref<8x4xf32>
}
// END EXAMPLE

// CHECK-LABEL: @own_loads
// CHECK-COUNT-2: sarek.tile_read
// CHECK-NOT: tile_read
// CHECK: sarek.tile_matmul
sarek.kernel @own_loads(%out: memref<4x4xf32>, %x: memref<4x4xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %t = sarek.tile_load %x[%c0, %c0] : memref<4x4xf32> -> !sarek.tile<4x4xf32>
  %total = sarek.tile_full %v : !sarek.tile<4x4xf32>
  %square = sarek.tile_matmul %t, %t, %total
      : !sarek.tile<4x4xf32>, !sarek.tile<4x4xf32> -> !sarek.tile<4x4xf32>
  sarek.tile_store %square, %out[%c0, %c0] : !sarek.tile<4x4xf32> -> memref<4x4xf32>
}

// CHECK-LABEL: @invariant
// CHECK: %[[SQUARE:.*]] = arith.mulf %arg1, %arg1
// CHECK: sarek.tile_map
// CHECK-NEXT: ^bb0(%[[E:.*]]: f32):
// CHECK-NEXT: arith.addf %[[E]], %[[SQUARE]]
sarek.kernel @invariant(%x: memref<4x8xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %t = sarek.tile_load %x[%c0, %c0] : memref<4x8xf32> -> !wide
  %u = sarek.tile_map(%t) : (!wide) -> !wide {
  ^bb0(%e: f32):
    %square = arith.mulf %v, %v : f32
    %sum = arith.addf %e, %square : f32
    sarek.yield %sum : f32
  }
  sarek.tile_store %u, %x[%c0, %c0] : !wide -> memref<4x8xf32>
}

// CHECK-LABEL: @narrow_sum
// CHECK: sarek.tile_reduce add {{.*}} : !sarek.tile<4x8xf32> -> !sarek.tile<4x1xf32>
sarek.kernel @narrow_sum(%x: memref<4x8xf16>) {
  %c0 = arith.constant 0 : index
  %t = sarek.tile_load %x[%c0, %c0] : memref<4x8xf16> -> !sarek.tile<4x8xf16>
  %u = sarek.tile_reduce add %t axis 1 : !sarek.tile<4x8xf16> -> !sarek.tile<4x1xf16>
  sarek.tile_store %u, %x[%c0, %c0] : !sarek.tile<4x1xf16> -> memref<4x8xf16>
}
