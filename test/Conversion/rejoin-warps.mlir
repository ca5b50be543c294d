// RUN: sarek-opt %s --sarek-lower-to-core --sarek-rejoin-warps \
// RUN:   | FileCheck %s --implicit-check-not=warp_barrier
// RUN: sarek-translate %s --sarek-to-ptx \
// RUN:   | FileCheck %s --check-prefix=PTX --implicit-check-not=bar.warp.sync
// RUN: sarek-translate %s --sarek-to-opencl --arch=opencl1.2+ptx \
// RUN:   | FileCheck %s --check-prefix=PTX --implicit-check-not=bar.warp.sync
// PTX-COUNT-5: bar.warp.sync

// CHECK-LABEL: @uneven
// CHECK: sarek.atomic add
// CHECK-NEXT: }
// CHECK: sarek.warp_barrier
// CHECK: sarek.store
// EXAMPLE: --sarek-lower-to-core --sarek-rejoin-warps
sarek.kernel @uneven(%count: memref<i32>, %out: memref<i32>) block [64, 1, 1] {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = sarek.thread_id x : i32
  scf.for %i = %c0 to %x step %c1 : i32 {
    %old = sarek.atomic add %count[], %i : memref<i32>
  }
  memref.store %c1, %out[] : memref<i32>
}
// END EXAMPLE

// The barrier stands inside the loop that all threads run, and outside the branch.
// CHECK-LABEL: @nested
// CHECK: scf.for
// CHECK: scf.if
// CHECK: sarek.atomic add
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: sarek.warp_barrier
// CHECK-NEXT: }
sarek.kernel @nested(%count: memref<i32>, %n: i32) block [64, 1, 1] {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = sarek.thread_id x : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %takes = arith.cmpi slt, %x, %i : i32
    scf.if %takes {
      scf.for %j = %c0 to %n step %c1 : i32 {
        %old = sarek.atomic add %count[], %j : memref<i32>
      }
    }
  } {sarek.unroll = 1}
}

// Joining blocks may break a promise, so the barrier stands outside its branch.
// CHECK-LABEL: @promised
// CHECK: sarek.atomic add
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: sarek.warp_barrier
sarek.kernel @promised(%count: memref<i32>, %out: memref<?xi32>) block [64, 1, 1] {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %at = sarek.thread_id x
  %x = memref.load %out[%at] : memref<?xi32>
  %same = sarek.assume_uniform %x : i32
  %takes = arith.cmpi sgt, %same, %c1 : i32
  scf.if %takes {
    scf.for %i = %c0 to %x step %c1 : i32 {
      %old = sarek.atomic add %count[], %i : memref<i32>
    }
  }
  memref.store %c1, %out[%at] : memref<?xi32>
}

// The minimum and the maximum of floats become loops.
// CHECK-LABEL: @extremes
// CHECK: sarek.atomic min
// CHECK-NEXT: sarek.warp_barrier
// CHECK: sarek.atomic max
// CHECK-NEXT: sarek.warp_barrier
sarek.kernel @extremes(%least: memref<f32>, %most: memref<f32>, %out: memref<f32>,
                       %x: f32) block [64, 1, 1] {
  %low = sarek.atomic min %least[], %x : memref<f32>
  %high = sarek.atomic max %most[], %x : memref<f32>
  memref.store %high, %out[] : memref<f32>
}

// A loop that all threads run needs no barrier, nor does one that ends the kernel.
// CHECK-LABEL: @harmless
sarek.kernel @harmless(%count: memref<i32>, %n: i32) block [64, 1, 1] {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = sarek.thread_id x : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %old = sarek.atomic add %count[], %i : memref<i32>
  }
  scf.for %i = %c0 to %x step %c1 : i32 {
    %old = sarek.atomic add %count[], %i : memref<i32>
  }
}
