// The inclusive prefix sums of each block's elements.

!part = memref<256xi32, #gpu.address_space<workgroup>>

sarek.kernel @scan(%out: memref<?xi32>, %in: memref<?xi32>, %n: i32) {
  %part = sarek.shared : !part
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %tx = sarek.thread_id x : i32
  %gx = sarek.global_id x : i32
  %dim = sarek.block_dim x : i32
  %at_tx = arith.index_cast %tx : i32 to index
  %at_gx = arith.index_cast %gx : i32 to index

  %inside = arith.cmpi slt, %gx, %n : i32
  %value = scf.if %inside -> i32 {
    %v = memref.load %in[%at_gx] : memref<?xi32>
    scf.yield %v : i32
  } else {
    scf.yield %zero : i32
  }
  memref.store %value, %part[%at_tx] : !part
  sarek.barrier

  scf.while (%step = %one) : (i32) -> i32 {
    %more = arith.cmpi slt, %step, %dim : i32
    scf.condition(%more) %step : i32
  } do {
  ^bb0(%step: i32):
    %has_left = arith.cmpi sge, %tx, %step : i32
    %left = scf.if %has_left -> i32 {
      %other = arith.subi %tx, %step : i32
      %at_other = arith.index_cast %other : i32 to index
      %v = memref.load %part[%at_other] : !part
      scf.yield %v : i32
    } else {
      scf.yield %zero : i32
    }
    sarek.barrier
    %mine = memref.load %part[%at_tx] : !part
    %both = arith.addi %mine, %left : i32
    memref.store %both, %part[%at_tx] : !part
    sarek.barrier
    %next = arith.muli %step, %two : i32
    scf.yield %next : i32
  }

  scf.if %inside {
    %sum = memref.load %part[%at_tx] : !part
    memref.store %sum, %out[%at_gx] : memref<?xi32>
  }
}
