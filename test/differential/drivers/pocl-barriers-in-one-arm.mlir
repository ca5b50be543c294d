// PoCL 3.1 gives wrong values if LLVM moves the barriers that Sarek adds out of the two
// arms, which KEEP_APART prevents.

// RUN: %replay opencl %s --grid=2,2,3 --block=1,32,1 --arg=zeros:1152 \
// RUN:   --arg=%S/Inputs/pocl-barriers-in-one-arm.npy

!shared = memref<128xi32, #gpu.address_space<workgroup>>
sarek.kernel @reproducer(%out: memref<?xi32>, %in: memref<?xi32>) {
  %c_minus_20 = arith.constant -20 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c25 = arith.constant 25 : i32
  %c31 = arith.constant 31 : i32
  %c32 = arith.constant 32 : i32
  %c34 = arith.constant 34 : i32
  %c70 = arith.constant 70 : i32
  %c128 = arith.constant 128 : i32
  %c191 = arith.constant 191 : i32
  %c768 = arith.constant 768 : i32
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
  %v18 = arith.muli %v16, %c2 : i32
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
  %v69 = arith.muli %by, %c2 : i32
  %v70 = arith.addi %v69, %bx : i32
  %v72 = arith.addi %v70, %c70 : i32
  %v73 = arith.index_cast %v72 : i32 to index
  %v74 = memref.load %in[%v73] : memref<?xi32>
  %v76 = arith.cmpi sgt, %v74, %c_minus_20 : i32
  %v120 = arith.addi %own, %c768 : i32
  %v121 = arith.index_cast %v120 : i32 to index
  %v122 = arith.index_cast %linear : i32 to index
  %v124 = arith.addi %linear, %c1 : i32
  %v126 = arith.remui %v124, %c32 : i32
  %v127 = arith.index_cast %v126 : i32 to index
  %v128 = arith.index_cast %linear : i32 to index
  memref.store %own, %shared[%v128] : !shared
  sarek.barrier
  scf.if %v76 {
    scf.if %v31 {
      %v130 = memref.load %out[%v121] : memref<?xi32>
      %v132 = arith.muli %v130, %c31 : i32
      %v133 = arith.addi %v132, %c128 : i32
      memref.store %v133, %out[%v121] : memref<?xi32>
    }
  } else {
    scf.if %v31 {
      %v193 = arith.addi %own, %c191 : i32
      memref.store %v193, %shared[%v122] : !shared
    }
    sarek.barrier
    scf.if %v40 {
      %v199 = memref.load %shared[%v127] : !shared
      %v200 = sarek.atomic add %out[%v121], %v199 : memref<?xi32>
    }
    sarek.barrier
  }
}
