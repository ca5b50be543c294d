// PoCL 3.1 keeps one copy of a recursive call's result for all threads across the
// barriers, unless KEEP_PER_THREAD marks it.

// RUN: %replay opencl %s --grid=5,4,1 --block=5,3,2 --arg=zeros:1800 \
// RUN:   --arg=%S/Inputs/pocl-value-per-thread.npy

!shared = memref<128xi32, #gpu.address_space<workgroup>>
sarek.func private @f23<T: integer>(%a: !sarek.var<T>, %b: !sarek.var<T>, %fuel: i32) -> !sarek.var<T> max_depth 9 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %v24 = sarek.unary neg %a : !sarek.var<T>
  %v25 = sarek.literal 100 as !sarek.var<T>
  %v26 = sarek.binary add %v24, %v25 : !sarek.var<T>
  %v27 = sarek.compare gt %v26, %b : !sarek.var<T>
  %v29 = arith.cmpi sle, %fuel, %c0 : i32
  %v30 = arith.ori %v27, %v29 : i1
  scf.if %v30 { sarek.return %v26 : !sarek.var<T> }
  %v32 = arith.subi %fuel, %c1 : i32
  %v33 = sarek.call @f23(%b, %v26, %v32) : (!sarek.var<T>, !sarek.var<T>, i32) -> !sarek.var<T>
  sarek.return %v33 : !sarek.var<T>
}
sarek.kernel @reproducer(%out: memref<?xi32>, %edges: memref<?xi16>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %c5 = arith.constant 5 : i32
  %c30 = arith.constant 30 : i32
  %c31 = arith.constant 31 : i32
  %c37 = arith.constant 37 : i32
  %c193 = arith.constant 193 : i32
  %c255 = arith.constant 255 : i32
  %c600 = arith.constant 600 : i32
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %ty = sarek.thread_id y : i32
  %by = sarek.block_id y : i32
  %tz = sarek.thread_id z : i32
  %bz = sarek.block_id z : i32
  %v10 = arith.muli %tz, %c3 : i32
  %v11 = arith.addi %v10, %ty : i32
  %v13 = arith.muli %v11, %c5 : i32
  %v15 = arith.muli %bz, %c4 : i32
  %v16 = arith.addi %v15, %by : i32
  %v18 = arith.muli %v16, %c5 : i32
  %v19 = arith.addi %v18, %bx : i32
  %v21 = arith.muli %v19, %c30 : i32
  %linear = arith.addi %v13, %tx : i32
  %own = arith.addi %v21, %linear : i32
  %v34 = arith.constant 64 : i64
  %v36 = arith.addi %bz, %c193 : i32
  %v38 = arith.andi %v36, %c255 : i32
  %v39 = arith.index_cast %v38 : i32 to index
  %v40 = memref.load %edges[%v39] : memref<?xi16>
  %v41 = arith.extui %v40 : i16 to i64
  %v43 = arith.andi %own, %c1 : i32
  %v44 = sarek.call @f23<i64>(%v34, %v41, %v43) : (i64, i64, i32) -> i64
  %v45 = arith.constant 32 : i64
  %v46 = arith.shrui %v44, %v45 : i64
  %v47 = arith.trunci %v46 : i64 to i32
  %v48 = arith.trunci %v44 : i64 to i32
  %v50 = arith.muli %v47, %c31 : i32
  %v51 = arith.addi %v50, %v48 : i32
  %v53 = arith.addi %v51, %c1 : i32
  %v65 = arith.trunci %v44 : i64 to i16
  %v67 = arith.addi %v53, %c37 : i32
  %v69 = arith.andi %v67, %c255 : i32
  %v70 = arith.index_cast %v69 : i32 to index
  %v71 = memref.load %edges[%v70] : memref<?xi16>
  %v73 = arith.andi %c5, %c1 : i32
  %v74 = sarek.call @f23<ui16>(%v65, %v71, %v73) : (i16, i16, i32) -> i16
  %v89 = sarek.shared : !shared
  %v91 = arith.index_cast %linear : i32 to index
  memref.store %c0, %v89[%v91] : !shared
  sarek.barrier
  %v93 = arith.remui %bx, %c30 : i32
  %v94 = arith.index_cast %v93 : i32 to index
  %v95 = sarek.atomic add %v89[%v94], %tx : !shared
  sarek.barrier
  sarek.barrier
  %v360 = arith.remui %by, %c3 : i32
  %v362 = arith.muli %v360, %c600 : i32
  %v363 = arith.addi %v362, %own : i32
  %v364 = arith.index_cast %v363 : i32 to index
  %v365 = memref.load %out[%v364] : memref<?xi32>
  %v367 = arith.muli %v365, %c31 : i32
  %v368 = arith.addi %v367, %v53 : i32
  %v369 = arith.index_cast %v363 : i32 to index
  memref.store %v368, %out[%v369] : memref<?xi32>
}
