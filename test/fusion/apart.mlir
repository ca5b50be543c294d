// What must not be fused, or should not, and the remark that says why.

// RUN: cat %S/Inputs/kernels.mlir %s > %t.mlir
// RUN: sarek-opt --sarek-fuse %t.mlir -o /dev/null 2>&1 | grep -v '^ ' \
// RUN:   | FileCheck %s --implicit-check-not=remark:

// CHECK: remark: 'sums' and 'divide' stay apart: 'divide' reads temporary 0 at [0], which another thread of 'sums' may write; and what 'sums' stores in temporary 0 depends on other threads
// CHECK: note: 'divide' reads temporary 0 at [0]
// CHECK: note: 'sums' writes temporary 0 at [0]
sarek.pipeline @normalize(%out: !v, %x: !v) {
  %sum = sarek.temp : memref<1xf32>
  sarek.launch @sums grid [1] (%sum, %x) : memref<1xf32>, !v
  sarek.launch @divide grid [1] block [64] (%out, %x, %sum) : !v, !v, memref<1xf32>
}

// CHECK: remark: 'square' and 'difference' stay apart: 'difference' reads argument 1 at [global_id.x + 1], which another thread of 'square' may write{{$}}
sarek.pipeline @seen(%out: !v, %squares: !v, %x: !v) {
  sarek.launch @square grid [4] block [64] (%squares, %x) : !v, !v
  sarek.launch @difference grid [4] block [64] (%out, %squares) : !v, !v
}

// CHECK: remark: {{.*}}; and 'difference' writes argument 0, which 'square' reads
sarek.pipeline @back_in_place(%x: !v, %n: index) {
  %t = sarek.temp(%n) : !v
  sarek.launch @square grid [4] block [64] (%t, %x) : !v, !v
  sarek.launch @difference grid [4] block [64] (%x, %t) : !v, !v
}

// CHECK: remark: 'square' and 'add' stay apart: 'sums', which also uses argument 1, must run between them; and 'sums' writes argument 1, which 'square' reads
// CHECK: remark: 'sums' and 'add' stay apart
sarek.pipeline @write_between(%out: !v, %x: !v, %y: !v, %n: index) {
  %t = sarek.temp(%n) : !v
  sarek.launch @square grid [4] block [64] (%t, %x) : !v, !v
  sarek.launch @sums grid [4] (%x, %y) : !v, !v
  sarek.launch @add grid [4] block [64] (%out, %t, %x) : !v, !v, !v
}

// CHECK: remark: {{.*}}; and computing each element of temporary 0 2 times, at about {{[0-9]+}} operations, costs more than the 8 bytes it saves
sarek.pipeline @costly_stencil(%out: !v, %x: !v, %n: index) {
  %t = sarek.temp(%n) : !v
  sarek.launch @costly grid [4] block [64] (%t, %x) : !v, !v
  sarek.launch @difference grid [4] block [64] (%out, %t) : !v, !v
}

// CHECK: remark: {{.*}}; and 'gather' gathers from temporary 0
sarek.pipeline @gathered(%out: !v, %x: !v, %from: memref<?xindex>, %n: index) {
  %t = sarek.temp(%n) : !v
  sarek.launch @square grid [4] block [64] (%t, %x) : !v, !v
  sarek.launch @gather grid [4] block [64] (%out, %t, %from) : !v, !v, memref<?xindex>
}

// Threads that differ only in y share an element.
// CHECK: remark: 'square' and 'square' stay apart: {{.*}} at [global_id.x], which another thread
sarek.pipeline @other_axis(%out: !v, %t: !v, %x: !v) {
  sarek.launch @square grid [4] block [64] (%t, %x) : !v, !v
  sarek.launch @square grid [4] block [64, 2] (%out, %t) : !v, !v
}

sarek.kernel @rows(%out: !v, %x: !v, %width: index) {
  %i = sarek.global_id x
  %j = sarek.global_id y
  %row = arith.muli %j, %width : index
  %at = arith.addi %row, %i : index
  %a = memref.load %x[%at] : !v
  memref.store %a, %out[%at] : !v
}

// Without a guard, a row may run into the next.
// CHECK: remark: 'rows' and 'rows' stay apart: {{.*}} at [global_id.x + global_id.y * n]
sarek.pipeline @unguarded(%out: !v, %t: !v, %x: !v, %width: index) {
  sarek.launch @rows grid [2, 2] block [8, 8] (%t, %x, %width) : !v, !v, index
  sarek.launch @rows grid [2, 2] block [8, 8] (%out, %t, %width) : !v, !v, index
}

sarek.kernel @count(%x: !v) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %old = sarek.atomic add %x[%zero], %one : !v
}

// CHECK: remark: 'count' and 'square' stay apart
// CHECK: note: 'count' atomically writes argument 1 at [0]
sarek.pipeline @atomic(%out: !v, %x: !v) {
  sarek.launch @count grid [4] block [64] (%x) : !v
  sarek.launch @square grid [4] block [64] (%out, %x) : !v, !v
}

sarek.kernel @positive(%x: !v) {
  %i = sarek.global_id x
  %a = memref.load %x[%i] : !v
  %zero = arith.constant 0.0 : f32
  %positive = arith.cmpf ogt, %a, %zero : f32
  sarek.assert %positive, "not positive"
}

sarek.kernel @loose(%x: !v) {
  %i = sarek.global_id x
  %a = memref.load %x[%i] : !v
  %b = arith.addf %a, %a fastmath<contract> : f32
  memref.store %b, %x[%i] : !v
}

// CHECK: remark: 'square' and 'positive' stay apart: 'positive' may fault
// CHECK: remark: 'square' and 'loose' stay apart: 'loose' has fast-math flags
sarek.pipeline @special(%x: !v) {
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
  sarek.launch @positive grid [4] block [64] (%x) : !v
  sarek.launch @loose grid [4] block [64] (%x) : !v
}

// CHECK: remark: 'square' and 'square' stay apart: 'square' has a block whose size is not a valid constant
sarek.pipeline @any_block(%x: !v, %block: index) {
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
  sarek.launch @square grid [4] block [%block] (%x, %x) : !v, !v
}

// A later trip reads what this one leaves in the temporary.
// CHECK: remark: 'square' and 'difference' stay apart
sarek.pipeline @carried(%out: !v, %x: !v, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %t = sarek.temp(%n) : !v
  scf.for %step = %zero to %n step %one {
    sarek.launch @square grid [%step] block [64] (%t, %x) : !v, !v
    sarek.launch @difference grid [4] block [64] (%out, %t) : !v, !v
  }
}
