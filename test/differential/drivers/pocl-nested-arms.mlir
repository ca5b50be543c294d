// PoCL 3.1 gets the threads' branches in these nested arms wrong, unless KEEP_APART
// holds the barriers in the arms or the conditions are kept in memory.

// RUN: %replay opencl %s --grid=5,2,1 --block=1,32,1 --arg=zeros:960 \
// RUN:   --arg=%S/Inputs/numbers.npy

!shared = memref<128xi32, #gpu.address_space<workgroup>>
sarek.kernel @reproducer(%out: memref<?xi32>, %in: memref<?xi32>) {
  %c_minus_20 = arith.constant -20 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c5 = arith.constant 5 : i32
  %c25 = arith.constant 25 : i32
  %c31 = arith.constant 31 : i32
  %c32 = arith.constant 32 : i32
  %c34 = arith.constant 34 : i32
  %c52 = arith.constant 52 : i32
  %c61 = arith.constant 61 : i32
  %c130 = arith.constant 130 : i32
  %c132 = arith.constant 132 : i32
  %c640 = arith.constant 640 : i32
  %shared = sarek.shared : !shared
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %ty = sarek.thread_id y : i32
  %by = sarek.block_id y : i32
  %tz = sarek.thread_id z : i32
  %bz = sarek.block_id z : i32
  %v10 = arith.muli %tz, %c32 : i32
  %v11 = arith.addi %v10, %ty : i32
  %v13 = arith.muli %v11, %c1 : i32
  %v15 = arith.muli %bz, %c2 : i32
  %v16 = arith.addi %v15, %by : i32
  %v18 = arith.muli %v16, %c5 : i32
  %v19 = arith.addi %v18, %bx : i32
  %v21 = arith.muli %v19, %c32 : i32
  %linear = arith.addi %v13, %tx : i32
  %own = arith.addi %v21, %linear : i32
  %v27 = arith.addi %linear, %c25 : i32
  %v28 = arith.index_cast %v27 : i32 to index
  %v29 = memref.load %in[%v28] : memref<?xi32>
  %v31 = arith.cmpi sgt, %v29, %c_minus_20 : i32
  %v36 = arith.addi %linear, %c34 : i32
  %v37 = arith.index_cast %v36 : i32 to index
  %v38 = memref.load %in[%v37] : memref<?xi32>
  %v40 = arith.cmpi sgt, %v38, %c_minus_20 : i32
  %v51 = arith.muli %by, %c5 : i32
  %v52 = arith.addi %v51, %bx : i32
  %v54 = arith.addi %v52, %c52 : i32
  %v55 = arith.index_cast %v54 : i32 to index
  %v56 = memref.load %in[%v55] : memref<?xi32>
  %v58 = arith.cmpi sgt, %v56, %c_minus_20 : i32
  %v60 = arith.muli %by, %c5 : i32
  %v61 = arith.addi %v60, %bx : i32
  %v63 = arith.addi %v61, %c61 : i32
  %v64 = arith.index_cast %v63 : i32 to index
  %v65 = memref.load %in[%v64] : memref<?xi32>
  %v67 = arith.cmpi sgt, %v65, %c_minus_20 : i32
  %v120 = arith.addi %own, %c640 : i32
  %v121 = arith.index_cast %v120 : i32 to index
  %v122 = arith.index_cast %linear : i32 to index
  %v124 = arith.addi %linear, %c1 : i32
  %v126 = arith.remui %v124, %c32 : i32
  %v127 = arith.index_cast %v126 : i32 to index
  %v128 = arith.index_cast %linear : i32 to index
  memref.store %own, %shared[%v128] : !shared
  sarek.barrier
  scf.if %v58 {
    scf.if %v58 {
      scf.if %v58 {
        scf.if %v67 {
          scf.if %v40 {
            %v132 = arith.addi %own, %c130 : i32
            memref.store %v132, %shared[%v122] : !shared
          } else {
            %v134 = memref.load %out[%v121] : memref<?xi32>
            %v136 = arith.muli %v134, %c31 : i32
            %v137 = arith.addi %v136, %c132 : i32
            memref.store %v137, %out[%v121] : memref<?xi32>
          }
          sarek.barrier
          scf.if %v31 {
            %v138 = memref.load %shared[%v127] : !shared
            %v139 = sarek.atomic add %out[%v121], %v138 : memref<?xi32>
          }
          sarek.barrier
        } else {
          sarek.barrier
        }
      }
    }
  }
}
