// The CPU's code for tiles. The conformance tests check its values.

// RUN: sarek-opt %s --sarek-lower-to-vector=isa=avx512 | FileCheck %s --implicit-check-not=sarek.tile
// RUN: sarek-opt %s --sarek-lower-to-vector=isa=none | FileCheck %s --check-prefix=SCALAR --implicit-check-not='vector<'
// RUN: sarek-opt %s --sarek-lower-to-llvm | FileCheck %s --check-prefix=LLVM
// RUN: sarek-translate --sarek-to-assembly --kernel=product --arch=x86-64-v4 %s | FileCheck %s --check-prefix=V4
// RUN: sarek-translate --sarek-to-assembly --kernel=product --arch=x86-64-v3 %s | FileCheck %s --check-prefix=V3
// RUN: sarek-translate --sarek-to-assembly --kernel=product --arch=x86-64 %s | FileCheck %s --check-prefix=SSE --implicit-check-not=fma
// RUN: sarek-translate --sarek-to-assembly --kernel=product --arch=aarch64 %s | FileCheck %s --check-prefix=NEON
// RUN: not sarek-opt %s --sarek-lower-cpu-tiles=isa=mmx 2>&1 | FileCheck %s --check-prefix=ISA

// SCALAR: arith.mulf {{.*}} : f32
// LLVM: llvm.intr.fma({{.*}}) : (vector<8xf32>
// V4: vfmadd231ps {{.*}}%zmm
// V3: vfmadd231ps {{.*}}%ymm
// SSE: mulps
// NEON: fmla v{{[0-9]+}}.4s
// ISA: error: unknown vector instructions 'mmx'

!a = !sarek.tile<96x32xf32>
!b = !sarek.tile<32x128xf32>
!c = !sarek.tile<96x128xf32>

// A row of 8 cache lines gets a ninth. A patch has 6 x 4 vectors, and its loop
// prefetches both factors of the next trip.
// CHECK-LABEL: @sarek_product.blocks
// CHECK: sarek.shared : memref<4608xf32
// CHECK: :25 = scf.for
// CHECK: memref.prefetch %arg3
// CHECK: memref.prefetch %arg6
// CHECK-COUNT-96: math.fma {{.*}} : vector<16xf32>
// CHECK-NOT: math.fma
sarek.kernel @product(%c: memref<?x?xf32>, %a: memref<?x?xf32>, %b: memref<?x?xf32>, %depth: index) block [64, 1, 1] {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0.0 : f32
  %zeros = sarek.tile_full %zero : !c
  %total = scf.for %k = %c0 to %depth step %c32 iter_args(%before = %zeros) -> !c {
    %left = sarek.tile_load %a[%c0, %k] : memref<?x?xf32> -> !a
    %right = sarek.tile_load %b[%k, %c0] : memref<?x?xf32> -> !b
    %next = sarek.tile_matmul %left, %right, %before : !a, !b -> !c
    scf.yield %next : !c
  }
  sarek.tile_store %total, %c[%c0, %c0] : !c -> memref<?x?xf32>
}

!square = !sarek.tile<32x32xf32>

// CHECK-LABEL: @sarek_transposed.blocks
// CHECK-COUNT-16: sarek.load %arg1{{.*}} -> vector<16xf32>
// CHECK-COUNT-64: vector.shuffle
sarek.kernel @transposed(%out: memref<32x32xf32>, %in: memref<32x32xf32>) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %tile = sarek.tile_load %in[%c0, %c0] : memref<32x32xf32> -> !square
  %swapped = sarek.tile_transpose %tile : !square -> !square
  sarek.tile_store %swapped, %out[%c0, %c0] : !square -> memref<32x32xf32>
}

// The two maps are one loop, which needs no second array.
// CHECK-LABEL: @sarek_chain.blocks
// CHECK: sarek.shared
// CHECK-NOT: sarek.shared
// CHECK: %[[SQUARE:.*]] = arith.mulf {{.*}} : vector<16xf32>
// CHECK-NOT: sarek.store
// CHECK: arith.addf %[[SQUARE]]
// EXAMPLE: --sarek-lower-to-core --sarek-specialize --sarek-split-at-barriers --canonicalize --convert-sarek-to-vector=isa=avx512 --sarek-lower-cpu-tiles=isa=avx512
// EXAMPLE-LINES: func\.func|shared|scf\.for|vector<|}$
sarek.kernel @chain(%x: memref<32x32xf32>, %bias: f32) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %tile = sarek.tile_load %x[%c0, %c0] : memref<32x32xf32> -> !square
  %squares = sarek.tile_map(%tile) : (!square) -> !square {
  ^bb0(%element: f32):
    %square = arith.mulf %element, %element : f32
    sarek.yield %square : f32
  }
  %sums = sarek.tile_map(%squares) : (!square) -> !square {
  ^bb0(%element: f32):
    %sum = arith.addf %element, %bias : f32
    sarek.yield %sum : f32
  }
  sarek.tile_store %sums, %x[%c0, %c0] : !square -> memref<32x32xf32>
}
// END EXAMPLE

// The reduction of a huge angle runs only if some lane has one.
// CHECK-LABEL: @sarek_sines.blocks
// CHECK: %[[ANY:.*]] = vector.reduction <or>
// CHECK: scf.if %[[ANY]] -> (vector<16xi32>, vector<16xf32>)
sarek.kernel @sines(%x: memref<32x32xf32>) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %tile = sarek.tile_load %x[%c0, %c0] : memref<32x32xf32> -> !square
  %sines = sarek.tile_map(%tile) : (!square) -> !square {
  ^bb0(%element: f32):
    %sine = math.sin %element : f32
    sarek.yield %sine : f32
  }
  sarek.tile_store %sines, %x[%c0, %c0] : !square -> memref<32x32xf32>
}

!words = !sarek.tile<4x9xi32>

// The padding of a row may be zero, so a division runs element by element.
// CHECK-LABEL: @sarek_quotients.blocks
// CHECK: arith.divsi {{.*}} : i32
sarek.kernel @quotients(%x: memref<4x9xi32>, %dividend: i32) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %tile = sarek.tile_load %x[%c0, %c0] : memref<4x9xi32> -> !words
  %quotients = sarek.tile_map(%tile) : (!words) -> !words {
  ^bb0(%element: i32):
    %quotient = arith.divsi %dividend, %element : i32
    sarek.yield %quotient : i32
  }
  sarek.tile_store %quotients, %x[%c0, %c0] : !words -> memref<4x9xi32>
}

// The second tile takes the array of the first.
// CHECK-LABEL: @sarek_reuse.blocks
// CHECK: sarek.shared
// CHECK-NOT: sarek.shared
sarek.kernel @reuse(%out: memref<64x32xf32>, %in: memref<64x32xf32>) block [32, 1, 1] {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %upper = sarek.tile_load %in[%c0, %c0] : memref<64x32xf32> -> !square
  sarek.tile_store %upper, %out[%c32, %c0] : !square -> memref<64x32xf32>
  %lower = sarek.tile_load %in[%c32, %c0] : memref<64x32xf32> -> !square
  sarek.tile_store %lower, %out[%c0, %c0] : !square -> memref<64x32xf32>
}
