// Each kind of fusion, and the form that it leaves.

// RUN: cat %S/Inputs/kernels.mlir %s > %t.mlir
// RUN: sarek-opt --sarek-fuse %t.mlir -o %t.fused.mlir 2> %t.remarks
// RUN: FileCheck %s < %t.fused.mlir
// RUN: FileCheck %s --check-prefix=SAYS --implicit-check-not=remark: < %t.remarks
// RUN: sarek-opt --sarek-fuse %t.fused.mlir | diff - %t.fused.mlir
// RUN: sarek-opt --sarek-lower-to-core %t.fused.mlir -o /dev/null

// One guard, one load and one store, whatever the blocks and the style.
// SAYS: remark: fused 3 launches into 'square+shift+square'; 2 temporaries are gone
// CHECK-LABEL: sarek.kernel private @"square+shift+square"
// CHECK-SAME: (%[[OUT:.*]]: memref<100xf32>, %[[X:.*]]: memref<100xf32>, %{{.*}}: f32) block [32, 1, 1]
// CHECK: scf.if
// CHECK-NEXT: memref.load %[[X]]
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: memref.store %{{.*}}, %[[OUT]]
// CHECK-LABEL: sarek.pipeline @chain
// CHECK: sarek.disjoint %arg0 : memref<100xf32> from %arg1
// CHECK: scf.if
// CHECK-NEXT: sarek.launch @"square+shift+square" grid [4]
// CHECK-NEXT: else
// CHECK-COUNT-3: sarek.launch
sarek.pipeline @chain(%out: memref<100xf32>, %x: memref<100xf32>, %by: f32) {
  %t = sarek.temp : memref<100xf32>
  %u = sarek.temp : memref<100xf32>
  sarek.launch @square grid [1] block [128] (%t, %x) : memref<100xf32>, memref<100xf32>
  sarek.launch @shift grid [2] block [64] (%u, %t, %by) : memref<100xf32>, memref<100xf32>, f32
  sarek.launch @square grid [4] block [32] (%out, %u) : memref<100xf32>, memref<100xf32>
}

// The costly top of a diamond runs once.
// SAYS: remark: fused 4 launches into 'costly+square+shift+add'; 3 temporaries are gone
// CHECK-LABEL: sarek.kernel private @"costly+square+shift+add"
// CHECK-COUNT-1: sarek.math exp
// CHECK-NOT: sarek.math
// CHECK: sarek.pipeline @diamond
sarek.pipeline @diamond(%out: !v, %x: !v, %by: f32, %blocks: index) {
  %zero = arith.constant 0 : index
  %n = memref.dim %x, %zero : !v
  %a = sarek.temp(%n) : !v
  %b = sarek.temp(%n) : !v
  %c = sarek.temp(%n) : !v
  sarek.launch @costly grid [%blocks] block [64] (%a, %x) : !v, !v
  sarek.launch @square grid [%blocks] block [64] (%b, %a) : !v, !v
  sarek.launch @shift grid [%blocks] block [64] (%c, %a, %by) : !v, !v, f32
  sarek.launch @add grid [%blocks] block [64] (%out, %b, %c) : !v, !v, !v
}

// In place, only the last store is left, and nothing need be tested of overlaps.
// SAYS: remark: fused 2 launches into 'square+shift'{{$}}
// CHECK-LABEL: sarek.kernel private @"square+shift"
// CHECK: memref.load
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: memref.store
// CHECK: sarek.pipeline @in_place
// CHECK-NEXT: sarek.launch @"square+shift"
// CHECK-NEXT: }
sarek.pipeline @in_place(%x: !v, %by: f32) {
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
  sarek.launch @shift grid [4] block [64] (%x, %x, %by) : !v, !v, f32
}

// The squares are seen, so they are stored. Their threads are the only ones that
// run the map, and the barriers stay outside that test.
// SAYS: remark: fused 2 launches into 'square+sums'{{$}}
// CHECK-LABEL: sarek.kernel private @"square+sums"
// CHECK: arith.mulf
// CHECK-NEXT: memref.store
// CHECK: {{^    %[0-9]+}} = sarek.block_reduce
sarek.pipeline @map_reduce(%sums: !v, %squares: !v, %x: !v) {
  sarek.launch @square grid [2] block [100] (%squares, %x) : !v, !v
  sarek.launch @sums grid [4] (%sums, %squares) : !v, !v
}

// The temporary may be longer than its input, so those loads are guarded.
// SAYS: remark: fused 2 launches into 'square+difference'; temporary 0 is gone
// CHECK-LABEL: sarek.kernel private @"square+difference"
// CHECK-COUNT-2: arith.cmpi ult
// CHECK-COUNT-2: arith.mulf
// CHECK: arith.subf
sarek.pipeline @stencil(%out: !v, %x: !v, %n: index, %blocks: index) {
  %t = sarek.temp(%n) : !v
  sarek.launch @square grid [%blocks] block [64] (%t, %x) : !v, !v
  sarek.launch @difference grid [%blocks] block [64] (%out, %t) : !v, !v
}

// Side by side, past a launch that has nothing to do with them.
// SAYS: remark: fused 2 launches into 'square+costly'{{$}}
// CHECK-LABEL: sarek.pipeline @siblings
// CHECK: scf.if
// CHECK-NEXT: sarek.launch @sums
// CHECK-NEXT: sarek.launch @"square+costly"
sarek.pipeline @siblings(%a: !v, %b: !v, %x: !v, %c: !v, %y: !v) {
  sarek.launch @square grid [4] block [64] (%a, %x) : !v, !v
  sarek.launch @sums grid [4] (%c, %y) : !v, !v
  sarek.launch @costly grid [4] block [64] (%b, %x) : !v, !v
}

sarek.kernel @rows(%x: !v, %width: i32) {
  %i = sarek.global_id x : i32
  %j = sarek.global_id y : i32
  %inside = arith.cmpi slt, %i, %width : i32
  scf.if %inside {
    %row = arith.muli %j, %width : i32
    %flat = arith.addi %row, %i : i32
    %at = arith.index_cast %flat : i32 to index
    %a = memref.load %x[%at] : !v
    %b = arith.addf %a, %a : f32
    memref.store %b, %x[%at] : !v
  }
}

// The guard makes `y * width + x` the thread's own, if it does not wrap.
// SAYS: remark: fused 2 launches into 'rows+rows'{{$}}
// CHECK-LABEL: sarek.pipeline @flat
// CHECK: arith.constant 4294967296
// CHECK: sarek.launch @"rows+rows"
sarek.pipeline @flat(%x: !v, %width: i32) {
  sarek.launch @rows grid [2, 2] block [8, 8] (%x, %width) : !v, i32
  sarek.launch @rows grid [1, 4] block [16, 4] (%x, %width) : !v, i32
}

// Within a loop's body, but not across its trips.
// SAYS: remark: fused 2 launches into 'difference+square'; temporary 0 is gone
// CHECK-LABEL: sarek.pipeline @steps
// CHECK: scf.for
// CHECK: sarek.disjoint
// CHECK: sarek.launch @"difference+square"
sarek.pipeline @steps(%x: !v, %y: !v, %steps: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n = memref.dim %x, %zero : !v
  scf.for %step = %zero to %steps step %one iter_args(%old = %x, %new = %y) -> (!v, !v) {
    %t = sarek.temp(%n) : !v
    sarek.launch @difference grid [4] block [64] (%t, %old) : !v, !v
    sarek.launch @square grid [4] block [64] (%new, %t) : !v, !v
    scf.yield %new, %old : !v, !v
  }
}

// CHECK-LABEL: sarek.pipeline @as_written
// CHECK-NEXT: sarek.launch @square
// CHECK-NEXT: sarek.launch @square
sarek.pipeline @as_written(%x: !v) unfused {
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
  sarek.launch @square grid [4] block [64] (%x, %x) : !v, !v
}
