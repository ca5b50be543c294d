// Transposes a square matrix through a padded tile.

!tile = memref<16x17xf32, #gpu.address_space<workgroup>>

sarek.kernel @transpose(%out: memref<?xf32>, %in: memref<?xf32>, %n: i32) {
  %tile = sarek.shared : !tile
  %side = arith.constant 16 : i32
  %tx = sarek.thread_id x : i32
  %ty = sarek.thread_id y : i32
  %bx = sarek.block_id x : i32
  %by = sarek.block_id y : i32
  %gx = sarek.global_id x : i32
  %gy = sarek.global_id y : i32
  %at_tx = arith.index_cast %tx : i32 to index
  %at_ty = arith.index_cast %ty : i32 to index

  %gx_inside = arith.cmpi slt, %gx, %n : i32
  %gy_inside = arith.cmpi slt, %gy, %n : i32
  %reads = arith.andi %gx_inside, %gy_inside : i1
  scf.if %reads {
    %row = arith.muli %gy, %n : i32
    %index = arith.addi %row, %gx : i32
    %at = arith.index_cast %index : i32 to index
    %v = memref.load %in[%at] : memref<?xf32>
    memref.store %v, %tile[%at_ty, %at_tx] : !tile
  }
  sarek.barrier

  %left = arith.muli %by, %side : i32
  %top = arith.muli %bx, %side : i32
  %x = arith.addi %left, %tx : i32
  %y = arith.addi %top, %ty : i32
  %x_inside = arith.cmpi slt, %x, %n : i32
  %y_inside = arith.cmpi slt, %y, %n : i32
  %writes = arith.andi %x_inside, %y_inside : i1
  scf.if %writes {
    %v = memref.load %tile[%at_tx, %at_ty] : !tile
    %row = arith.muli %y, %n : i32
    %index = arith.addi %row, %x : i32
    %at = arith.index_cast %index : i32 to index
    memref.store %v, %out[%at] : memref<?xf32>
  }
}
