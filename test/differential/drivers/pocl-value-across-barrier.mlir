// Without KEEP_SCALAR before a barrier, PoCL 3.1 loads the joined threads' indices before it has stored them.

// RUN: %replay opencl %s --grid=2 --block=16,8 --plan=blocks=2x1+threads=4x1 --arg=zeros:256

sarek.kernel @reproducer(%out: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  %x = sarek.thread_id x
  %y = sarek.thread_id y
  %block = sarek.block_id x
  %row = arith.muli %y, %c16 : index
  %own = arith.addi %row, %x : index
  %last = scf.for %k = %c0 to %c3 step %c1 iter_args(%old = %x) -> index {
    %value = arith.index_cast %old : index to i64
    %largest = sarek.block_reduce max %value : i64
    %bit = arith.andi %old, %c1 : index
    %new = arith.minsi %own, %bit : index
    scf.yield %new : index
  }
  %result = arith.index_cast %last : index to i64
  %start = arith.muli %block, %c128 : index
  %at = arith.addi %start, %own : index
  memref.store %result, %out[%at] : memref<?xi64>
}
