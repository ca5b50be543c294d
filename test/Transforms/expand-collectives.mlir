// DEFINE: %{prepare} = sarek-opt %s --sarek-lower-to-core --sarek-specialize
// RUN: %{prepare} --sarek-expand-collectives --canonicalize | FileCheck %s --implicit-check-not=_reduce
// RUN: %{prepare} --sarek-expand-collectives=keep-warp-reductions | FileCheck %s --check-prefix=KEEP

// CHECK-LABEL: @warp_sum
// CHECK: sarek.shuffle xor %arg1, %c16_i32
// CHECK-COUNT-4: sarek.shuffle xor
// CHECK-NOT: sarek.shuffle
// KEEP-LABEL: @warp_sum
// KEEP: sarek.warp_reduce add
// EXAMPLE: --sarek-lower-to-core --sarek-specialize --sarek-expand-collectives --canonicalize
sarek.kernel @warp_sum(%out: memref<f32>, %x: f32) block [32, 1, 1] {
  %sum = sarek.warp_reduce add %x : f32
  memref.store %sum, %out[] : memref<f32>
}
// END EXAMPLE

// Four threads take two rounds. The last barrier frees the array for its next use.
// CHECK-LABEL: @block_sum
// CHECK: %[[ARRAY:.*]] = sarek.shared : memref<4xf32
// CHECK-COUNT-2: arith.addf
// CHECK-NOT: arith.addf
// CHECK: sarek.load %[[ARRAY]][%c0_i64
// CHECK-NEXT: sarek.barrier
sarek.kernel @block_sum(%out: memref<f32>, %x: f32) block [4, 1, 1] {
  %sum = sarek.block_reduce add %x : f32
  memref.store %sum, %out[] : memref<f32>
}

// CHECK-LABEL: @partial_warp
// CHECK: %[[OTHER:.*]] = sarek.shuffle down %arg1
// CHECK: arith.select %{{.*}}, %[[OTHER]], %arg1
sarek.kernel @partial_warp(%out: memref<f32>, %x: f32, %n: i32) block [40, 1, 1] {
  %other = sarek.shuffle down %x, %n : f32
  memref.store %other, %out[] : memref<f32>
}

// CHECK-LABEL: @whole_warps
// CHECK-NOT: arith.select
sarek.kernel @whole_warps(%out: memref<f32>, %x: f32, %n: i32) block [64, 1, 1] {
  %other = sarek.shuffle down %x, %n : f32
  memref.store %other, %out[] : memref<f32>
}

// CHECK-LABEL: @lane
// CHECK: arith.andi %{{.*}}, %c31_i32
sarek.kernel @lane(%out: memref<i32>) block [64, 1, 1] {
  %lane = sarek.lane_id : i32
  memref.store %lane, %out[] : memref<i32>
}

// Where warps are emulated, a loop must not multiply the barriers of a scan.
// CHECK-LABEL: @scan_in_loops
// CHECK-NOT: sarek.unroll = 1
// KEEP-LABEL: @scan_in_loops
// KEEP: } {sarek.unroll = 2
// KEEP: } {sarek.unroll = 1
sarek.kernel @scan_in_loops(%out: memref<4xf32>) block [4, 1, 1] {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %t = sarek.thread_id x
  scf.for %i = %c0 to %c32 step %c1 {
    scf.for %j = %c0 to %c32 step %c1 {
      %x = memref.load %out[%t] : memref<4xf32>
      %sum = sarek.block_scan add %x : f32
      memref.store %sum, %out[%t] : memref<4xf32>
    } {sarek.unroll = 2}
  }
}
