// RUN: sarek-opt %s --sarek-lower-to-core --sarek-order-blocks | FileCheck %s

!matrix = memref<256x256xf32>
!tile = !sarek.tile<8x8xf32>

// CHECK-LABEL: @banded
// CHECK: arith.andi %{{.*}}, %c-4_i64
// CHECK: arith.divui
// EXAMPLE: --sarek-lower-to-core --sarek-order-blocks --canonicalize --cse
// EXAMPLE-LINES: kernel|_id|_dim|arith\.(?!constant)|tile_read
sarek.kernel @banded(%a: !matrix, %b: !matrix, %trips: index) attributes {sarek.plan = "band=4"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = sarek.block_id x
  %y = sarek.block_id y
  scf.for %k = %c0 to %trips step %c1 {
    %left = sarek.tile_load %a[%y, %k] : !matrix -> !tile
    %right = sarek.tile_load %b[%k, %x] : !matrix -> !tile
    %sums = sarek.tile_matmul %left, %right, %left : !tile, !tile -> !tile
    sarek.tile_store %sums, %b[%y, %x] : !tile -> !matrix
  }
}
// END EXAMPLE

// Both factors move with the same id, so no other order would share more.
// CHECK-LABEL: @along_one_axis
// CHECK-NOT: arith.divui
sarek.kernel @along_one_axis(%a: !matrix, %b: !matrix, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = sarek.block_id x
  scf.for %k = %c0 to %trips step %c1 {
    %left = sarek.tile_load %a[%x, %k] : !matrix -> !tile
    %right = sarek.tile_load %b[%k, %x] : !matrix -> !tile
    %sums = sarek.tile_matmul %left, %right, %left : !tile, !tile -> !tile
    sarek.tile_store %sums, %b[%x, %x] : !tile -> !matrix
  }
}
