// Sums each block's elements in a tree.

!part = memref<256xf32, #gpu.address_space<workgroup>>

sarek.kernel @reduce(%sums: memref<?xf32>, %in: memref<?xf32>, %n: i32) {
  %part = sarek.shared : !part
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %nothing = arith.constant 0.0 : f32
  %at_zero = arith.constant 0 : index
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %gx = sarek.global_id x : i32
  %dim = sarek.block_dim x : i32
  %at_tx = arith.index_cast %tx : i32 to index

  %inside = arith.cmpi slt, %gx, %n : i32
  %value = scf.if %inside -> f32 {
    %at = arith.index_cast %gx : i32 to index
    %v = memref.load %in[%at] : memref<?xf32>
    scf.yield %v : f32
  } else {
    scf.yield %nothing : f32
  }
  memref.store %value, %part[%at_tx] : !part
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
      %both = arith.addf %mine, %theirs : f32
      memref.store %both, %part[%at_tx] : !part
    }
    sarek.barrier
    %next = arith.divsi %stride, %two : i32
    scf.yield %next : i32
  }

  %first = arith.cmpi eq, %tx, %zero : i32
  scf.if %first {
    %sum = memref.load %part[%at_zero] : !part
    %at = arith.index_cast %bx : i32 to index
    memref.store %sum, %sums[%at] : memref<?xf32>
  }
}
