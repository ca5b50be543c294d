// One warp multiplies the smallest tiles that suit its tensor cores.

// RUN: sarek-opt %s --sarek-lower-to-core --sarek-choose-tile-grid='warp-size=32 fragment=16 types=f16' \
// RUN:   --sarek-lower-vulkan-tiles | FileCheck %s --implicit-check-not='!sarek.tile<'

!factor = !sarek.tile<16x16xf16>
!sums = !sarek.tile<16x16xf32>

// CHECK: KHR.CooperativeMatrixMulAdd
// CHECK-NOT: MulAdd
// EXAMPLE: --sarek-lower-to-core --sarek-choose-tile-grid='warp-size=32 fragment=16 types=f16' --sarek-lower-vulkan-tiles --canonicalize --cse
// EXAMPLE-LINES: kernel|sarek.shared|Cooperative|barrier
sarek.kernel @square(%c: memref<16x16xf32>, %a: memref<16x16xf16>) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %zeros = sarek.tile_full %zero : !sums
  %factor = sarek.tile_load %a[%c0, %c0] : memref<16x16xf16> -> !factor
  %sums = sarek.tile_matmul %factor, %factor, %zeros : !factor, !factor -> !sums
  sarek.tile_store %sums, %c[%c0, %c0] : !sums -> memref<16x16xf32>
}
// END EXAMPLE
