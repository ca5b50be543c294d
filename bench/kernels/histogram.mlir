// Counts the low bytes of the input, first within each block.

!mine = memref<256xi32, #gpu.address_space<workgroup>>

sarek.kernel @histogram(%bins: memref<?xi32>, %in: memref<?xi32>, %n: i32) {
  %mine = sarek.shared : !mine
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %mask = arith.constant 255 : i32
  %tx = sarek.thread_id x : i32
  %gx = sarek.global_id x : i32
  %blocks = sarek.grid_dim x : i32
  %dim = sarek.block_dim x : i32
  %at_tx = arith.index_cast %tx : i32 to index

  memref.store %zero, %mine[%at_tx] : !mine
  sarek.barrier

  %threads = arith.muli %blocks, %dim : i32
  scf.for %i = %gx to %n step %threads : i32 {
    %at = arith.index_cast %i : i32 to index
    %v = memref.load %in[%at] : memref<?xi32>
    %bin = arith.andi %v, %mask : i32
    %at_bin = arith.index_cast %bin : i32 to index
    %old = sarek.atomic add %mine[%at_bin], %one : !mine
  }
  sarek.barrier

  %count = memref.load %mine[%at_tx] : !mine
  %old = sarek.atomic add %bins[%at_tx], %count : memref<?xi32>
}
