// The cheapest way down each strip of 256 columns, by dynamic programming.

!row = memref<256xi32, #gpu.address_space<workgroup>>

sarek.kernel @pathfinder(%out: memref<?xi32>, %cost: memref<?xi32>, %cols: i32, %rows: i32) {
  %above = sarek.shared : !row
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %tx = sarek.thread_id x : i32
  %gx = sarek.global_id x : i32
  %dim = sarek.block_dim x : i32

  %total = scf.for %row = %zero to %rows step %one iter_args(%best = %zero) -> i32 : i32 {
    %at_above = arith.index_cast %tx : i32 to index
    memref.store %best, %above[%at_above] : !row
    sarek.barrier
    %before = arith.subi %tx, %one : i32
    %i_left = arith.maxsi %before, %zero : i32
    %after = arith.addi %tx, %one : i32
    %last = arith.subi %dim, %one : i32
    %i_right = arith.minsi %after, %last : i32
    %at_left = arith.index_cast %i_left : i32 to index
    %left = memref.load %above[%at_left] : !row
    %at_right = arith.index_cast %i_right : i32 to index
    %right = memref.load %above[%at_right] : !row
    %side = arith.minsi %left, %right : i32
    %least = arith.minsi %best, %side : i32
    %start = arith.muli %row, %cols : i32
    %i = arith.addi %start, %gx : i32
    %at_price = arith.index_cast %i : i32 to index
    %price = memref.load %cost[%at_price] : memref<?xi32>
    %next = arith.addi %least, %price : i32
    sarek.barrier
    scf.yield %next : i32
  }
  %at_out = arith.index_cast %gx : i32 to index
  memref.store %total, %out[%at_out] : memref<?xi32>
}
