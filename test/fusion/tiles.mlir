// A kernel with tiles stays as it is written, and keeps its place among the others.

// RUN: sarek-opt --sarek-fuse %s -o %t.mlir 2>&1 | grep -v '^ ' \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: FileCheck %s --check-prefix=FUSED < %t.mlir
// DEFINE: %{run} = sarek-run %s --pipeline=chain --arg=zeros:2x2
// RUN: %{run} --device=cpu | FileCheck %s --check-prefix=VALUES
// RUN: %{run} --device=cpu --fuse=off | FileCheck %s --check-prefix=VALUES
// RUN: %{run} --device=interpreter --fuse=always | FileCheck %s --check-prefix=VALUES

!m = memref<2x2xf32>
!t = !sarek.tile<2x2xf32>

sarek.kernel @count(%out: !m) block [2, 2, 1] {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %sum = arith.addi %x, %y : index
  %n = arith.index_cast %sum : index to i32
  %v = arith.sitofp %n : i32 to f32
  memref.store %v, %out[%y, %x] : !m
}

sarek.kernel @double(%out: !m, %in: !m) block [2, 2, 1] {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %v = memref.load %in[%y, %x] : !m
  %twice = arith.addf %v, %v : f32
  memref.store %twice, %out[%y, %x] : !m
}

sarek.kernel @square(%out: !m, %in: !m) block [2, 2, 1] {
  %zero = arith.constant 0 : index
  %t = sarek.tile_load %in[%zero, %zero] : !m -> !t
  %u = sarek.tile_matmul %t, %t, %t : !t, !t -> !t
  sarek.tile_store %u, %out[%zero, %zero] : !t -> !m
}

sarek.kernel @show(%in: !m) block [1, 1, 1] {
  %x = sarek.block_id x
  %v = memref.load %in[%x, %x] : !m
  sarek.printf "%g\n", %v : f32
}

// CHECK: remark: fused 2 launches into 'count+double'
// CHECK: remark: 'count+double' and 'square' stay apart: 'square' works on tiles{{$}}
// CHECK: note: it does so here
// CHECK: remark: 'square' and 'double' stay apart: 'square' works on tiles{{$}}
// CHECK: remark: 'double' and 'show' stay apart
// FUSED-LABEL: sarek.pipeline @chain
// FUSED: sarek.launch @"count+double"
// FUSED-NEXT: sarek.launch @square
// FUSED-NEXT: sarek.launch @double
// VALUES-DAG: {{^}}8{{$}}
// VALUES-DAG: {{^}}48{{$}}
sarek.pipeline @chain(%out: !m) {
  %a = sarek.temp : !m
  %b = sarek.temp : !m
  %c = sarek.temp : !m
  sarek.launch @count grid [1] (%a) : !m
  sarek.launch @double grid [1] (%b, %a) : !m, !m
  sarek.launch @square grid [1] (%c, %b) : !m, !m
  sarek.launch @double grid [1] (%out, %c) : !m, !m
  sarek.launch @show grid [2] (%out) : !m
}

// A tile's load only reads, so the launches around it can meet.
// CHECK: remark: fused 2 launches into 'double+double'
sarek.pipeline @around(%out: !m, %other: !m, %in: !m) {
  %a = sarek.temp : !m
  sarek.launch @double grid [1] (%a, %in) : !m, !m
  sarek.launch @square grid [1] (%other, %in) : !m, !m
  sarek.launch @double grid [1] (%out, %a) : !m, !m
}

// Here the tile's store replaces the input of the first launch, and the last
// launch writes what the tile's load reads, so neither can pass it.
// CHECK: remark: 'double' and 'double' stay apart: 'square', which also uses {{.*}} must run between them; and 'square' writes argument 1, which 'double' reads
sarek.pipeline @between(%out: !m, %in: !m) {
  %a = sarek.temp : !m
  sarek.launch @double grid [1] (%a, %in) : !m, !m
  sarek.launch @square grid [1] (%in, %out) : !m, !m
  sarek.launch @double grid [1] (%out, %a) : !m, !m
}
