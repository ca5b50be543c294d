// Joined blocks put the loop into a branch, and its last trip into another. PoCL 3.1 gets
// that wrong without KEEP_LOOP_WHOLE.

// RUN: %replay opencl %s --grid=5 --block=3 --plan=blocks=4x1 --arg=zeros:15

!part = memref<155xi32, #gpu.address_space<workgroup>>
sarek.kernel @reproducer(%out: memref<?xi32>) {
  %threads = arith.constant 3 : index
  %size = arith.constant 155 : index
  %last = arith.constant 154 : index
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %part = sarek.shared : !part
  scf.for %k = %t to %size step %threads {
    %sum = arith.xori %k, %g : index
    %value = arith.index_cast %sum : index to i32
    memref.store %value, %part[%k] : !part
  }
  sarek.barrier
  %at = arith.subi %last, %g : index
  %found = memref.load %part[%at] : !part
  memref.store %found, %out[%g] : memref<?xi32>
}
