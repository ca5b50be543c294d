// RUN: sarek-opt %s --sarek-structure-exits --sarek-flatten --sarek-print-uniformity --verify-diagnostics -o /dev/null

sarek.kernel @ids(%out: memref<i32>, %in: memref<?xi32>, %n: i32) {
  %x = sarek.thread_id x : i32
  %y = sarek.thread_id y : i32
  %block = sarek.block_id x : i32
  %two = arith.constant 2 : i32
  %scaled = arith.muli %block, %n : i32
  // expected-remark @+1 {{uniform}}
  memref.store %scaled, %out[] : memref<i32>
  %row = arith.muli %y, %n : i32
  // expected-remark @+1 {{varies along y}}
  memref.store %row, %out[] : memref<i32>
  %twice = arith.muli %x, %two : i32
  %down = arith.subi %row, %twice : i32
  // expected-remark @+1 {{varies along xy, stride -2}}
  memref.store %down, %out[] : memref<i32>
  %spread = arith.muli %x, %n : i32
  // expected-remark-re @+1 {{varies along x{{$}}}}
  memref.store %spread, %out[] : memref<i32>
  %first = arith.index_cast %block : i32 to index
  %loaded = memref.load %in[%first] : memref<?xi32>
  // expected-remark @+1 {{uniform}}
  memref.store %loaded, %out[] : memref<i32>
  %old = sarek.atomic add %in[%first], %n : memref<?xi32>
  // expected-remark @+1 {{varies along xyz}}
  memref.store %old, %out[] : memref<i32>
}

sarek.kernel @branches(%out: memref<i32>, %n: i32) {
  %x = sarek.thread_id x : i32
  %low = arith.cmpi slt, %x, %n : i32
  %one = arith.constant 1 : i32
  %same, %other = scf.if %low -> (i32, i32) {
    %next = arith.addi %n, %one : i32
    // expected-remark @+1 {{uniform}}
    memref.store %next, %out[] : memref<i32>
    scf.yield %n, %next : i32, i32
  } else {
    scf.yield %n, %n : i32, i32
  }
  // expected-remark @+1 {{uniform}}
  memref.store %same, %out[] : memref<i32>
  // expected-remark @+1 {{varies along x}}
  memref.store %other, %out[] : memref<i32>
}

// The threads that make a trip agree on its number; those that have left do not.
sarek.kernel @loop(%out: memref<i32>) {
  %x = sarek.thread_id x : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %trips = sarek.loop (%i = %zero) : (i32) -> i32 {
    // expected-remark @+1 {{uniform}}
    memref.store %i, %out[] : memref<i32>
    %done = arith.cmpi sge, %i, %x : i32
    scf.if %done {
      sarek.break %i : i32
    }
    %next = arith.addi %i, %one : i32
    sarek.continue %next : i32
  }
  // expected-remark @+1 {{varies along x}}
  memref.store %trips, %out[] : memref<i32>
}

// EXAMPLE: --sarek-flatten --sarek-print-uniformity -o /dev/null
sarek.kernel @warps(%out: memref<i32>) block [64, 2, 1] warp_size 32 {
  %x = sarek.thread_id x : i32
  %y = sarek.thread_id y : i32
  %c32 = arith.constant 32 : i32
  %warp = arith.divui %x, %c32 : i32
  // expected-remark @+1 {{varies along x, uniform in a warp}}
  memref.store %warp, %out[] : memref<i32>
  // expected-remark @+1 {{varies along y, uniform in a warp}}
  memref.store %y, %out[] : memref<i32>
}
// END EXAMPLE

// A shared array depends on the ids of the blocks that its contents depend on.
sarek.kernel @blocks(%out: memref<i32>, %in: memref<?xi32>) block [16, 16, 1] {
  %x = sarek.global_id x : i32
  // expected-remark @+1 {{varies along x, stride 1; blocks differ along x}}
  memref.store %x, %out[] : memref<i32>
  %tile = sarek.shared : memref<16xi32, #gpu.address_space<workgroup>>
  %y = sarek.thread_id y : index
  %row = sarek.global_id y : index
  %element = memref.load %in[%row] : memref<?xi32>
  memref.store %element, %tile[%y] : memref<16xi32, #gpu.address_space<workgroup>> // expected-remark {{varies along y}}
  sarek.barrier
  %c0 = arith.constant 0 : index
  %first = memref.load %tile[%c0] : memref<16xi32, #gpu.address_space<workgroup>>
  // expected-remark-re @+1 {{{{^}}uniform; blocks differ along y{{$}}}}
  memref.store %first, %out[] : memref<i32>
}
