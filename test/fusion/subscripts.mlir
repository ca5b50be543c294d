// Launches fuse where the index analysis shows that a subscript is the thread's
// id. They stay apart where that fails for numbers that are negative or wrap.

// RUN: cat %S/Inputs/kernels.mlir %s > %t.mlir
// RUN: sarek-opt --sarek-fuse %t.mlir -o /dev/null 2>&1 | grep -v '^ ' \
// RUN:   | FileCheck %s --implicit-check-not=remark:

sarek.func private @copy(%out: !v, %x: !v, %from: i32) {
  %i = sarek.global_id x
  %j = arith.index_cast %from : i32 to index
  %a = memref.load %x[%j] : !v
  memref.store %a, %out[%i] : !v
  sarek.return
}

// Splits `id + offset` by a shift and a signed remainder, and joins the parts.
// The two round alike only if that sum is not negative.
sarek.kernel @rejoin(%out: !v, %x: !v, %offset: i32) {
  %three = arith.constant 3 : i32
  %eight = arith.constant 8 : i32
  %i = sarek.global_id x : i32
  %sum = arith.addi %i, %offset : i32
  %high = arith.shrsi %sum, %three : i32
  %low = arith.remsi %sum, %eight : i32
  %multiple = arith.muli %high, %eight : i32
  %joined = arith.addi %multiple, %low : i32
  %j = arith.subi %joined, %offset : i32
  sarek.call @copy(%out, %x, %j) : (!v, !v, i32) -> ()
}

// CHECK: remark: fused 2 launches into 'square+rejoin'
sarek.pipeline @never_negative(%out: !v, %x: !v) {
  %offset = arith.constant 3 : i32
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
  sarek.launch @rejoin grid [4] block [64] (%out, %x, %offset) : !v, !v, i32
}

// CHECK: remark: 'square' and 'rejoin' stay apart
sarek.pipeline @negative(%out: !v, %x: !v) {
  %offset = arith.constant -3 : i32
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
  sarek.launch @rejoin grid [4] block [64] (%out, %x, %offset) : !v, !v, i32
}

// CHECK: remark: 'square' and 'rejoin' stay apart
sarek.pipeline @wrapping(%out: !v, %x: !v) {
  %offset = arith.constant 2147483640 : i32
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
  sarek.launch @rejoin grid [4] block [64] (%out, %x, %offset) : !v, !v, i32
}

sarek.kernel @low_byte(%out: !v, %x: !v) {
  %i = sarek.global_id x : i32
  %byte = arith.trunci %i : i32 to i8
  %j = arith.extui %byte : i8 to i32
  sarek.call @copy(%out, %x, %j) : (!v, !v, i32) -> ()
}

// CHECK: remark: 'square' and 'low_byte' stay apart
sarek.pipeline @narrow(%out: !v, %x: !v) {
  sarek.launch @square grid [8] block [64] (%x, %x) : !v, !v
  sarek.launch @low_byte grid [8] block [64] (%out, %x) : !v, !v
}

// The loop ends at `n` only in blocks of at most 64. With a thread for each
// trip, in larger blocks, it would write past that.
sarek.kernel @end_by_thread(%x: !v, %n: index) {
  %size = arith.constant 64 : index
  %threads = arith.constant 128 : index
  %thread = sarek.thread_id x
  %extra = arith.divui %thread, %size : index
  %end = arith.addi %n, %extra : index
  %first = sarek.global_id x
  scf.for %i = %first to %end step %threads {
    %a = memref.load %x[%i] : !v
    %b = arith.addf %a, %a : f32
    memref.store %b, %x[%i] : !v
  }
}

// CHECK: remark: 'end_by_thread' and 'end_by_thread' stay apart
sarek.pipeline @loop_end(%x: !v, %n: index) {
  sarek.launch @end_by_thread grid [2] block [64] (%x, %n) : !v, index
  sarek.launch @end_by_thread grid [2] block [64] (%x, %n) : !v, index
}
