// The portable lowering of tiles. The conformance tests check its values.

// DEFINE: %{core} = sarek-opt %s --sarek-lower-to-core
// RUN: %{core} --sarek-choose-tile-grid=warp-size=32 | FileCheck %s --check-prefix=GRID
// RUN: %{core} --sarek-choose-tile-grid='warp-size=32 fragment=16 types=f16' | FileCheck %s --check-prefix=CORES
// RUN: %{core} --sarek-choose-tile-grid=warp-size=32 --sarek-expand-tiles --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not='!sarek.tile<'

// Four lanes hold a row, and add it up without shared memory.
// GRID: @sums({{.*}}sarek.tile_grid = array<i64: 1, 1, 8, 4, 0, 1>
// CHECK-LABEL: @sums
// CHECK-NOT: sarek.shared
// CHECK-COUNT-2: sarek.shuffle xor
// CHECK-NOT: sarek.shuffle
// EXAMPLE: --sarek-lower-to-core --sarek-choose-tile-grid=warp-size=32 --sarek-expand-tiles --canonicalize --cse
// EXAMPLE-LINES: kernel|sarek.(load|store|shuffle)|addf
sarek.kernel @sums(%out: memref<8x1xf32>, %x: memref<8x4xf32>) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %t = sarek.tile_load %x[%c0, %c0] : memref<8x4xf32> -> !sarek.tile<8x4xf32>
  %sums = sarek.tile_reduce add %t axis 1 : !sarek.tile<8x4xf32> -> !sarek.tile<8x1xf32>
  sarek.tile_store %sums, %out[%c0, %c0] : !sarek.tile<8x1xf32> -> memref<8x1xf32>
}
// END EXAMPLE

!factor = !sarek.tile<32x32xf16>
!sums = !sarek.tile<32x32xf32>

// Each of 64 threads has 16 sums.
// GRID: @product({{.*}}sarek.tile_grid = array<i64: 2, 1, 4, 8, 0, 1>
// GRID-NOT: tensor_cores
// CORES: @product({{.*}}sarek.tile_grid = array<i64: 2, 1, 8, 4, 16, 1>
// CORES: sarek.tile_matmul {{.*}} {tensor_cores}
// CHECK-LABEL: @product
// CHECK: sarek.shared
// CHECK: scf.for
// CHECK-COUNT-16: math.fma
// CHECK-NOT: math.fma
// EXAMPLE: --sarek-lower-to-core --sarek-choose-tile-grid=warp-size=32
// EXAMPLE-LINES: kernel
sarek.kernel @product(%c: memref<32x32xf32>, %a: memref<32x32xf16>) block [64, 1, 1] {
  %c0 = arith.constant 0 : index
  %factor = sarek.tile_load %a[%c0, %c0] : memref<32x32xf16> -> !factor
  %before = sarek.tile_load %c[%c0, %c0] : memref<32x32xf32> -> !sums
  %after = sarek.tile_matmul %factor, %factor, %before : !factor, !factor -> !sums
  sarek.tile_store %after, %c[%c0, %c0] : !sums -> memref<32x32xf32>
}
// END EXAMPLE

// A share of 512 elements would not fit in registers.
// CHECK-LABEL: @large
// CHECK: sarek.local : memref<512xf32>
sarek.kernel @large(%x: memref<?x?xf32>) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = sarek.tile_load %x[%c0, %c0] : memref<?x?xf32> -> !sarek.tile<128x128xf32>
  sarek.tile_store %t, %x[%c1, %c0] : !sarek.tile<128x128xf32> -> memref<?x?xf32>
}
