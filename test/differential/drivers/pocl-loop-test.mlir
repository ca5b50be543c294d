// PoCL 3.1 gets the branch in this loop's test wrong, unless the loop gets more
// barriers or its conditions are kept in memory.

// RUN: %replay opencl %s --grid=5,1,1 --block=32,2,1 --plan=threads=2x1+neighbours=1x2 \
// RUN:   --arg=zeros:960 --arg=6

!shared = memref<128xi32, #gpu.address_space<workgroup>>
sarek.kernel @reproducer(%mirror: memref<?xi32>, %n: i32) {
  %c_minus_2147483647 = arith.constant -2147483647 : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c31 = arith.constant 31 : i32
  %c32 = arith.constant 32 : i32
  %c64 = arith.constant 64 : i32
  %c320 = arith.constant 320 : i32
  %c2147483488 = arith.constant 2147483488 : i32
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %ty = sarek.thread_id y : i32
  %by = sarek.block_id y : i32
  %tz = sarek.thread_id z : i32
  %bz = sarek.block_id z : i32
  %gx = sarek.global_id x : i32
  %v10 = arith.muli %tz, %c2 : i32
  %v11 = arith.addi %v10, %ty : i32
  %v13 = arith.muli %v11, %c32 : i32
  %v15 = arith.muli %bz, %c1 : i32
  %v16 = arith.addi %v15, %by : i32
  %v18 = arith.muli %v16, %c5 : i32
  %v19 = arith.addi %v18, %bx : i32
  %v21 = arith.muli %v19, %c64 : i32
  %linear = arith.addi %v13, %tx : i32
  %own = arith.addi %v21, %linear : i32
  %v44 = arith.andi %bx, %c3 : i32
  %v41, %v42 = scf.while (%v39 = %v44, %v40 = %n) : (i32, i32) -> (i32, i32) {
    %v53 = arith.addi %gx, %c2147483488 : i32
    %v55 = arith.cmpi ne, %v53, %c_minus_2147483647 : i32
    scf.if %v55 {
      %v57 = arith.remui %gx, %c3 : i32
      %v59 = arith.muli %v57, %c320 : i32
      %v60 = arith.addi %v59, %own : i32
      %v61 = arith.index_cast %v60 : i32 to index
      %v62 = memref.load %mirror[%v61] : memref<?xi32>
      %v64 = arith.muli %v62, %c31 : i32
      %v65 = arith.addi %v64, %ty : i32
      %v66 = arith.index_cast %v60 : i32 to index
      memref.store %v65, %mirror[%v66] : memref<?xi32>
    }
    %v68 = arith.muli %v40, %c31 : i32
    %v69 = arith.addi %v68, %v40 : i32
    %v71 = arith.cmpi sgt, %v39, %c0 : i32
    scf.condition(%v71) %v39, %v69 : i32, i32
  } do { ^bb0(%v39: i32, %v40: i32):
    %v72 = sarek.shared : !shared
    %v74 = arith.index_cast %linear : i32 to index
    memref.store %c0, %v72[%v74] : !shared
    sarek.barrier
    %v76 = arith.remui %tz, %c64 : i32
    %v77 = arith.index_cast %v76 : i32 to index
    %v78 = sarek.atomic add %v72[%v77], %c1 : !shared
    sarek.barrier
    sarek.barrier
    %v104 = arith.muli %v40, %c31 : i32
    %v105 = arith.addi %v104, %gx : i32
    %v107 = arith.subi %v39, %c2 : i32
    scf.yield %v107, %v105 : i32, i32
  }
}
