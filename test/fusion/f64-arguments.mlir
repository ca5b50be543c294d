// Arithmetic in f64 among arguments is the host's work, so repeating it costs
// a fused kernel nothing.

// RUN: cat %S/Inputs/kernels.mlir %s > %t.mlir
// RUN: sarek-opt --sarek-fuse %t.mlir -o /dev/null 2>&1 | FileCheck %s

sarek.kernel @decay(%out: !v, %x: !v, %rate: f64) {
  %i = sarek.global_id x
  %inside = sarek.call @inside(%i, %out) : (index, !v) -> i1
  scf.if %inside {
    %sine = math.sin %rate : f64
    %factor = math.exp %sine : f64
    %narrow = arith.truncf %factor : f64 to f32
    %a = memref.load %x[%i] : !v
    %b = arith.mulf %a, %narrow : f32
    memref.store %b, %out[%i] : !v
  }
}

// CHECK: remark: fused 2 launches into 'decay+difference'; temporary 0 is gone
sarek.pipeline @stencil(%out: !v, %x: !v, %n: index, %rate: f64) {
  %t = sarek.temp(%n) : !v
  sarek.launch @decay grid [4] block [64] (%t, %x, %rate) : !v, !v, f64
  sarek.launch @difference grid [4] block [64] (%out, %t) : !v, !v
}
