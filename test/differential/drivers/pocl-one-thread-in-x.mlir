// PoCL 3.1 runs the first thread's last lines twice here without KEEP_LOOP_WHOLE.

// RUN: %replay opencl %s --grid=2,1,1 --block=1,32,1 --plan=plain --arg=zeros:64 --arg=0

sarek.kernel @reproducer(%out: memref<?xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %row = sarek.thread_id y
  %column = sarek.block_id x
  %height = sarek.block_dim y
  %start = arith.muli %column, %height : index
  %y = arith.addi %start, %row : index
  %own = sarek.thread_id y : i32
  %other = sarek.shuffle xor %own, %one : i32
  %block = sarek.block_id x : i32
  %trips = arith.addi %block, %n : i32
  %last = scf.for %k = %zero to %trips step %one iter_args(%x = %other) -> i32 : i32 {
    %square = arith.muli %x, %x : i32
    scf.yield %square : i32
  }
  %old = memref.load %out[%y] : memref<?xi32>
  %new = arith.addi %old, %last : i32
  memref.store %new, %out[%y] : memref<?xi32>
}
