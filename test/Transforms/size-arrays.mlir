// RUN: sarek-opt %s --split-input-file --sarek-lower-to-core --sarek-specialize --canonicalize \
// RUN:   --sarek-size-arrays=shared-limit=256 --verify-diagnostics | FileCheck %s

// The array takes exactly the limit.
// CHECK-LABEL: @one_each
// CHECK: sarek.shared : memref<64xf32
// EXAMPLE: --sarek-lower-to-core --sarek-specialize --canonicalize --sarek-size-arrays
!tile = memref<?xf32, #gpu.address_space<workgroup>>
sarek.kernel @one_each(%i: index, %x: f32) block [64, 1, 1] {
  %threads = sarek.block_dim x
  %tile = sarek.shared(%threads) : !tile
  memref.store %x, %tile[%i] : !tile
}
// END EXAMPLE

// -----

!tile = memref<?xf32, #gpu.address_space<workgroup>>
sarek.kernel @one_too_many(%i: index, %x: f32) block [65, 1, 1] {
  %threads = sarek.block_dim x
  // expected-error-re @+1 {{kernel 'one_too_many' needs {{[0-9]+}} bytes of shared memory, but the limit is 256}}
  %tile = sarek.shared(%threads) : !tile
  memref.store %x, %tile[%i] : !tile
}

// -----

!tile = memref<?xf32, #gpu.address_space<workgroup>>
sarek.kernel @unknown(%n: index, %i: index, %x: f32) {
  // expected-error @+1 {{the size of this shared array depends on the launch}}
  %tile = sarek.shared(%n) : !tile
  memref.store %x, %tile[%i] : !tile
}

// -----

sarek.kernel @deep(%i: index, %x: f32) {
  // expected-error @+1 {{needs 524288 bytes of local memory a thread, but the limit is 512000}}
  %stack = sarek.local : memref<131072xf32>
  memref.store %x, %stack[%i] : memref<131072xf32>
}
