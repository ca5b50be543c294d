// RUN: sarek-opt %s --split-input-file --verify-diagnostics --sarek-lower-to-core --sarek-coarsen \
// RUN:   --canonicalize --cse | FileCheck %s

!tile = memref<64xi32, #gpu.address_space<workgroup>>

// The blocks fill their tiles alike, and so share one.
// CHECK-LABEL: @shared_tile
// CHECK-SAME: sarek.grid = array<i32: 2, 1, 1>, sarek.merged = array<i32: 4, 1, 1>
// CHECK: sarek.shared : memref<64xi32
// CHECK: sarek.load
// CHECK-NEXT: sarek.store
// CHECK-NEXT: sarek.barrier
// CHECK-COUNT-4: sarek.store
// EXAMPLE: --sarek-lower-to-core --sarek-coarsen --canonicalize --cse
sarek.kernel @shared_tile(%out: memref<?xi32>, %in: memref<?xi32>, %i: index) block [64, 1, 1]
    attributes {sarek.plan = "blocks=4", sarek.grid = array<i32: 8, 1, 1>} {
  %s = sarek.shared : !tile
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %v = memref.load %in[%t] : memref<?xi32>
  memref.store %v, %s[%t] : !tile
  sarek.barrier
  %w = memref.load %s[%i] : !tile
  memref.store %w, %out[%g] : memref<?xi32>
}
// END EXAMPLE

// -----

// Without a known grid, the second block may not exist.
// CHECK-LABEL: @ragged
// CHECK-SAME: #sarek.slot<grid_size
// CHECK-SAME: block [32, 1, 1]
// CHECK-SAME: sarek.user_block = array<i32: 64, 1, 1>
// CHECK: arith.cmpi ult
// CHECK: scf.if
// CHECK-COUNT-4: sarek.store
// CHECK: else
sarek.kernel @ragged(%out: memref<?xi32>, %x: i32) block [64, 1, 1]
    attributes {sarek.plan = "blocks=2+threads=2"} {
  %g = sarek.global_id x
  memref.store %x, %out[%g] : memref<?xi32>
}

// -----

// expected-remark @+1 {{the plan 'blocks=2' is not followed: the joined threads may not reach the same barriers}}
sarek.kernel @apart(%n: index) block [64, 1, 1] attributes {sarek.plan = "blocks=2", sarek.remarks} {
  %b = sarek.block_id x
  %early = arith.cmpi slt, %b, %n : index
  scf.if %early {
    sarek.barrier
  }
}

// -----

// expected-remark @+1 {{its factors do not divide the block}}
sarek.kernel @odd() block [10, 1, 1] attributes {sarek.plan = "neighbours=4", sarek.remarks} {
}

// -----

// expected-remark @+1 {{warp ops need each thread in its own lane}}
sarek.kernel @warps() block [64, 1, 1] attributes {sarek.plan = "threads=2", sarek.remarks} {
  sarek.warp_barrier
}

// -----

// expected-remark @+1 {{it needs 65536 bytes of shared memory, of 49152}}
sarek.kernel @large() block [64, 1, 1] attributes {sarek.plan = "blocks=2", sarek.remarks} {
  %s = sarek.shared : memref<8192xi32, #gpu.address_space<workgroup>>
  %t = sarek.thread_id x
  %g = sarek.global_id x : i32
  memref.store %g, %s[%t] : memref<8192xi32, #gpu.address_space<workgroup>>
}

// -----

// expected-error @+1 {{'blocks=3' is not part of a plan}}
sarek.kernel @malformed() attributes {sarek.plan = "blocks=3"} {
}
