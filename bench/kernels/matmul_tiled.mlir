// The product of two square matrices through shared tiles. n is a multiple of 16.

!tile = memref<16x16xf32, #gpu.address_space<workgroup>>

sarek.kernel @matmul_tiled(%c: memref<?xf32>, %a: memref<?xf32>,
                           %b: memref<?xf32>, %n: i32) {
  %ta = sarek.shared : !tile
  %tb = sarek.shared : !tile
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %side = arith.constant 16 : i32
  %nothing = arith.constant 0.0 : f32
  %tx = sarek.thread_id x : i32
  %ty = sarek.thread_id y : i32
  %gx = sarek.global_id x : i32
  %gy = sarek.global_id y : i32
  %at_tx = arith.index_cast %tx : i32 to index
  %at_ty = arith.index_cast %ty : i32 to index

  %total = scf.for %t = %zero to %n step %side
      iter_args(%before = %nothing) -> f32 : i32 {
    %a_row = arith.muli %gy, %n : i32
    %a_start = arith.addi %a_row, %t : i32
    %a_index = arith.addi %a_start, %tx : i32
    %a_at = arith.index_cast %a_index : i32 to index
    %a_value = memref.load %a[%a_at] : memref<?xf32>
    memref.store %a_value, %ta[%at_ty, %at_tx] : !tile

    %b_y = arith.addi %t, %ty : i32
    %b_row = arith.muli %b_y, %n : i32
    %b_index = arith.addi %b_row, %gx : i32
    %b_at = arith.index_cast %b_index : i32 to index
    %b_value = memref.load %b[%b_at] : memref<?xf32>
    memref.store %b_value, %tb[%at_ty, %at_tx] : !tile
    sarek.barrier

    %after = scf.for %k = %zero to %side step %one
        iter_args(%sum = %before) -> f32 : i32 {
      %at_k = arith.index_cast %k : i32 to index
      %left = memref.load %ta[%at_ty, %at_k] : !tile
      %right = memref.load %tb[%at_k, %at_tx] : !tile
      %next = math.fma %left, %right, %sum : f32
      scf.yield %next : f32
    }
    sarek.barrier
    scf.yield %after : f32
  }

  %row = arith.muli %gy, %n : i32
  %index = arith.addi %row, %gx : i32
  %at = arith.index_cast %index : i32 to index
  memref.store %total, %c[%at] : memref<?xf32>
}
