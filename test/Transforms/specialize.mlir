// RUN: sarek-opt %s --split-input-file --sarek-lower-to-core --sarek-specialize=block=64 \
// RUN:   --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @sizes
// CHECK-SAME: block [64, 1, 1] warp_size 32
// CHECK: arith.subi %c64_i32, %c32_i32
// EXAMPLE: --sarek-lower-to-core --sarek-specialize=block=64 --canonicalize
sarek.kernel @sizes(%out: memref<i32>) {
  %threads = sarek.block_dim x : i32
  %lanes = sarek.warp_size : i32
  %rest = arith.subi %threads, %lanes : i32
  memref.store %rest, %out[] : memref<i32>
}
// END EXAMPLE

// -----

// The block is one thread high, so only the id in x is left.
// CHECK-LABEL: @ids
// CHECK-DAG: %[[X:.*]] = sarek.thread_id x
// CHECK-DAG: %[[BLOCK:.*]] = sarek.block_id y
// CHECK: sarek.printf {{.*}}, %[[X]], %c0_i32, %[[BLOCK]]
sarek.kernel @ids() {
  %x = sarek.thread_id x : i32
  %y = sarek.thread_id y : i32
  %row = sarek.global_id y : i32
  sarek.printf "%d %d %d", %x, %y, %row : i32, i32, i32
}

// -----

// expected-error @+1 {{kernel 'fixed' fixes its block at (32, 1, 1), not (64, 1, 1)}}
sarek.kernel @fixed() block [32, 1, 1] {
}

// -----

// expected-error @+1 {{kernel 'wide' demands a warp size of 64, but the device's is 32}}
sarek.kernel @wide() warp_size 64 {
}
