// A kernel's condition may be a value of the pipeline, or the negation of one.

// RUN: sarek-opt --sarek-fuse %s -o /dev/null 2>&1 | FileCheck %s
// DEFINE: %{run} = sarek-run %s --device=interpreter --arg=zeros:4
// RUN: %{run} --arg=0 --arg=1.5 --arg=-7 --fuse=off --out=0=%t.written.npy
// RUN: %{run} --arg=0 --arg=1.5 --arg=-7 --fuse=always --out=0=%t.fused.npy
// RUN: cmp %t.written.npy %t.fused.npy
// RUN: %{run} --arg=9 --arg=1.5 --arg=-7 --fuse=off --out=0=%t.written.npy
// RUN: %{run} --arg=9 --arg=1.5 --arg=-7 --fuse=always --out=0=%t.fused.npy
// RUN: cmp %t.written.npy %t.fused.npy

// CHECK: remark: fused 3 launches into 'k+k+k'

!v = memref<?xf32>
sarek.kernel @k(%out: !v, %flag: i1, %not: i1, %a: f32, %b: f32) {
  %i = sarek.global_id x
  %w = memref.load %out[%i] : !v
  %r:4 = scf.if %flag -> (f32, f32, f32, i1) {
    %m = arith.mulf %w, %a : f32
    %s = scf.if %flag -> f32 { scf.yield %m : f32 } else { scf.yield %b : f32 }
    memref.store %m, %out[%i] : !v
    scf.yield %a, %a, %s, %not : f32, f32, f32, i1
  } else { scf.yield %a, %b, %w, %flag : f32, f32, f32, i1 }
  scf.if %not { memref.store %b, %out[%i] : !v }
  %o = memref.load %out[%i] : !v
  %x = arith.addf %r#0, %r#1 : f32
  %y = arith.addf %x, %r#2 : f32
  %z = arith.select %r#3, %x, %y : f32
  %u = arith.addf %z, %o : f32
  memref.store %u, %out[%i] : !v
}
sarek.pipeline @p(%out: !v, %n: i32, %a: f32, %b: f32) {
  %c = arith.constant 3 : i32
  %t = arith.constant true
  %flag = arith.cmpi sgt, %n, %c : i32
  %not = arith.xori %flag, %t : i1
  sarek.launch @k grid [1] block [4] (%out, %flag, %not, %a, %b) : !v, i1, i1, f32, f32
  sarek.launch @k grid [1] block [4] (%out, %not, %flag, %b, %a) : !v, i1, i1, f32, f32
  sarek.launch @k grid [1] block [4] (%out, %t, %flag, %b, %a) : !v, i1, i1, f32, f32
}
