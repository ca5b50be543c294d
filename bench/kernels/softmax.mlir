// The softmax of each row, with one block a row.

!part = memref<256xf32, #gpu.address_space<workgroup>>

sarek.kernel @softmax(%out: memref<?xf32>, %in: memref<?xf32>, %cols: i32) {
  %part = sarek.shared : !part
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %nothing = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %at_zero = arith.constant 0 : index
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %dim = sarek.block_dim x : i32
  %at_tx = arith.index_cast %tx : i32 to index
  %row = arith.muli %bx, %cols : i32

  %my_top = scf.for %i = %tx to %cols step %dim
      iter_args(%so_far = %minus_infinity) -> f32 : i32 {
    %index = arith.addi %row, %i : i32
    %at = arith.index_cast %index : i32 to index
    %v = memref.load %in[%at] : memref<?xf32>
    %next = arith.maxnumf %so_far, %v : f32
    scf.yield %next : f32
  }
  memref.store %my_top, %part[%at_tx] : !part
  sarek.barrier
  %half = arith.divsi %dim, %two : i32
  scf.while (%stride = %half) : (i32) -> i32 {
    %more = arith.cmpi sgt, %stride, %zero : i32
    scf.condition(%more) %stride : i32
  } do {
  ^bb0(%stride: i32):
    %active = arith.cmpi slt, %tx, %stride : i32
    scf.if %active {
      %other = arith.addi %tx, %stride : i32
      %at_other = arith.index_cast %other : i32 to index
      %mine = memref.load %part[%at_tx] : !part
      %theirs = memref.load %part[%at_other] : !part
      %both = arith.maxnumf %mine, %theirs : f32
      memref.store %both, %part[%at_tx] : !part
    }
    sarek.barrier
    %next = arith.divsi %stride, %two : i32
    scf.yield %next : i32
  }
  %top = memref.load %part[%at_zero] : !part
  sarek.barrier

  %my_sum = scf.for %i = %tx to %cols step %dim
      iter_args(%so_far = %nothing) -> f32 : i32 {
    %index = arith.addi %row, %i : i32
    %at = arith.index_cast %index : i32 to index
    %v = memref.load %in[%at] : memref<?xf32>
    %shifted = arith.subf %v, %top : f32
    %weight = math.exp %shifted : f32
    %next = arith.addf %so_far, %weight : f32
    scf.yield %next : f32
  }
  memref.store %my_sum, %part[%at_tx] : !part
  sarek.barrier
  scf.while (%stride = %half) : (i32) -> i32 {
    %more = arith.cmpi sgt, %stride, %zero : i32
    scf.condition(%more) %stride : i32
  } do {
  ^bb0(%stride: i32):
    %active = arith.cmpi slt, %tx, %stride : i32
    scf.if %active {
      %other = arith.addi %tx, %stride : i32
      %at_other = arith.index_cast %other : i32 to index
      %mine = memref.load %part[%at_tx] : !part
      %theirs = memref.load %part[%at_other] : !part
      %both = arith.addf %mine, %theirs : f32
      memref.store %both, %part[%at_tx] : !part
    }
    sarek.barrier
    %next = arith.divsi %stride, %two : i32
    scf.yield %next : i32
  }
  %sum = memref.load %part[%at_zero] : !part

  scf.for %i = %tx to %cols step %dim : i32 {
    %index = arith.addi %row, %i : i32
    %at = arith.index_cast %index : i32 to index
    %v = memref.load %in[%at] : memref<?xf32>
    %shifted = arith.subf %v, %top : f32
    %weight = math.exp %shifted : f32
    %share = arith.divf %weight, %sum : f32
    memref.store %share, %out[%at] : memref<?xf32>
  }
}
