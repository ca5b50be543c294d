// DEFINE: %{prepare} = sarek-opt %s --convert-gpu-to-sarek --sarek-lower-to-core --sarek-specialize
// RUN: %{prepare} --sarek-expand-collectives | FileCheck %s --check-prefixes=ALL,SHUFFLE \
// RUN:   --implicit-check-not=warp_matmul --implicit-check-not=sarek.shuffle
// RUN: %{prepare} --sarek-expand-collectives=keep-warp-reductions | FileCheck %s --check-prefixes=ALL,MEMORY \
// RUN:   --implicit-check-not=warp_matmul --implicit-check-not=sarek.shuffle --implicit-check-not=warp_barrier
// RUN: %{prepare} --sarek-expand-collectives=keep-warp-products | FileCheck %s --check-prefixes=ALL,KEEP \
// RUN:   --implicit-check-not=warp_matmul
// RUN: not sarek-opt %s --convert-gpu-to-sarek --sarek-lower-to-gpu=warp-size=64 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: error: 'sarek.warp_matmul' needs warps of 32 threads

!ah = !gpu.mma_matrix<16x16xf16, "AOp">
!bh = !gpu.mma_matrix<16x8xf16, "BOp">
!ch = !gpu.mma_matrix<16x8xf32, "COp">
!ad = !gpu.mma_matrix<8x4xf64, "AOp">
!bd = !gpu.mma_matrix<4x8xf64, "BOp">
!cd = !gpu.mma_matrix<8x8xf64, "COp">

gpu.module @kernels {
  // The last two barriers of each kernel are those of its store.
  // ALL-LABEL: @halves
  // SHUFFLE-COUNT-16: sarek.shuffle idx
  // MEMORY: sarek.shared : memref<768xf32
  // MEMORY-COUNT-4: sarek.warp_barrier
  // KEEP: sarek.warp_matmul
  gpu.func @halves(%c: memref<?xf32>, %a: memref<?xf16>, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %p = gpu.subgroup_mma_load_matrix %a[%i] {leadDimension = 16 : index} : memref<?xf16> -> !ah
    %q = gpu.subgroup_mma_load_matrix %a[%i] {leadDimension = 8 : index} : memref<?xf16> -> !bh
    %r = gpu.subgroup_mma_load_matrix %c[%i] {leadDimension = 8 : index} : memref<?xf32> -> !ch
    %s = gpu.subgroup_mma_compute %p, %q, %r : !ah, !bh -> !ch
    gpu.subgroup_mma_store_matrix %s, %c[%i] {leadDimension = 8 : index} : !ch, memref<?xf32>
    gpu.return
  }

  // The zeros that pad a small matrix are not exchanged. In a large block, the
  // halves of the sum take turns in shared memory.
  // ALL-LABEL: @small
  // SHUFFLE-COUNT-3: sarek.shuffle idx
  // MEMORY: sarek.shared : memref<1536xf64
  // MEMORY-COUNT-6: sarek.warp_barrier
  // KEEP-COUNT-3: sarek.shuffle idx
  gpu.func @small(%a: memref<?xf64>, %i: index) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %p = gpu.subgroup_mma_load_matrix %a[%i] {leadDimension = 4 : index} : memref<?xf64> -> !ad
    %q = gpu.subgroup_mma_load_matrix %a[%i] {leadDimension = 8 : index} : memref<?xf64> -> !bd
    %r = gpu.subgroup_mma_load_matrix %a[%i] {leadDimension = 8 : index} : memref<?xf64> -> !cd
    %s = gpu.subgroup_mma_compute %p, %q, %r : !ad, !bd -> !cd
    gpu.subgroup_mma_store_matrix %s, %a[%i] {leadDimension = 8 : index} : !cd, memref<?xf64>
    gpu.return
  }
}
