// This is a second kernel that PoCL 3.1 gets wrong without KEEP_APART.

// RUN: %replay opencl %s --grid=4,1,1 --block=16,8,1 --arg=zeros:1536 \
// RUN:   --arg=%S/Inputs/numbers.npy

!shared = memref<128xi32, #gpu.address_space<workgroup>>
sarek.kernel @reproducer(%out: memref<?xi32>, %in: memref<?xi32>) {
  %c_minus_20 = arith.constant -20 : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c8 = arith.constant 8 : i32
  %c16 = arith.constant 16 : i32
  %c25 = arith.constant 25 : i32
  %c43 = arith.constant 43 : i32
  %c61 = arith.constant 61 : i32
  %c128 = arith.constant 128 : i32
  %c193 = arith.constant 193 : i32
  %c202 = arith.constant 202 : i32
  %c512 = arith.constant 512 : i32
  %shared = sarek.shared : !shared
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %ty = sarek.thread_id y : i32
  %by = sarek.block_id y : i32
  %tz = sarek.thread_id z : i32
  %bz = sarek.block_id z : i32
  %v10 = arith.muli %tz, %c8 : i32
  %v11 = arith.addi %v10, %ty : i32
  %v13 = arith.muli %v11, %c16 : i32
  %v15 = arith.muli %bz, %c1 : i32
  %v16 = arith.addi %v15, %by : i32
  %v18 = arith.muli %v16, %c4 : i32
  %v19 = arith.addi %v18, %bx : i32
  %v21 = arith.muli %v19, %c128 : i32
  %linear = arith.addi %v13, %tx : i32
  %own = arith.addi %v21, %linear : i32
  %v27 = arith.addi %linear, %c25 : i32
  %v28 = arith.index_cast %v27 : i32 to index
  %v29 = memref.load %in[%v28] : memref<?xi32>
  %v31 = arith.cmpi sgt, %v29, %c_minus_20 : i32
  %v45 = arith.addi %linear, %c43 : i32
  %v46 = arith.index_cast %v45 : i32 to index
  %v47 = memref.load %in[%v46] : memref<?xi32>
  %v49 = arith.cmpi sgt, %v47, %c_minus_20 : i32
  %v60 = arith.muli %by, %c4 : i32
  %v61 = arith.addi %v60, %bx : i32
  %v63 = arith.addi %v61, %c61 : i32
  %v64 = arith.index_cast %v63 : i32 to index
  %v65 = memref.load %in[%v64] : memref<?xi32>
  %v67 = arith.cmpi sgt, %v65, %c_minus_20 : i32
  %v114 = arith.addi %own, %c0 : i32
  %v115 = arith.index_cast %v114 : i32 to index
  %v117 = arith.addi %own, %c512 : i32
  %v118 = arith.index_cast %v117 : i32 to index
  %v122 = arith.index_cast %linear : i32 to index
  %v124 = arith.addi %linear, %c1 : i32
  %v126 = arith.remui %v124, %c128 : i32
  %v127 = arith.index_cast %v126 : i32 to index
  %v128 = arith.index_cast %linear : i32 to index
  memref.store %own, %shared[%v128] : !shared
  sarek.barrier
  scf.if %v67 {
    scf.if %v31 {
      %v195 = arith.addi %own, %c193 : i32
      memref.store %v195, %shared[%v122] : !shared
    }
    sarek.barrier
    scf.if %v49 {
      %v201 = memref.load %shared[%v127] : !shared
      %v202 = sarek.atomic add %out[%v118], %v201 : memref<?xi32>
    }
    sarek.barrier
  } else {
    %v204 = sarek.atomic add %out[%v115], %c202 : memref<?xi32>
  }
}
