// Branches that choose among arrays and aggregates become selects. So fusion sees
// that the chosen arrays are only read.

// RUN: sarek-opt --sarek-fuse %s -o %t.mlir 2>&1 | FileCheck %s
// RUN: sarek-opt --sarek-lower-to-core %t.mlir -o /dev/null

// CHECK: remark: fused 2 launches into 'pick+pick'

!v = memref<?xf32>
!t = !sarek.tuple<f32, i32>
!s = memref<64xf32, #gpu.address_space<workgroup>>
sarek.kernel @pick(%out: !v, %x: !v, %y: !v, %flag: i1) {
  %i = sarek.global_id x
  %j = sarek.thread_id x
  %c3 = arith.constant 3 : index
  %low = arith.cmpi slt, %i, %c3 : index
  %a = scf.if %low -> !v { scf.yield %x : !v } else { scf.yield %y : !v }
  %s1 = sarek.shared : !s
  %s2 = sarek.shared : !s
  %s = scf.if %low -> !s { scf.yield %s1 : !s } else { scf.yield %s2 : !s }
  %v = memref.load %a[%i] : !v
  %w = memref.load %out[%i] : !v
  %k = arith.constant 1 : i32
  %p = sarek.pack %v, %k : !t
  %q = sarek.pack %w, %k : !t
  %r = scf.if %flag -> !t { scf.yield %p : !t } else { scf.yield %q : !t }
  %z1 = complex.create %v, %w : complex<f32>
  %z2 = complex.create %w, %v : complex<f32>
  %z = scf.if %low -> complex<f32> { scf.yield %z1 : complex<f32> } else { scf.yield %z2 : complex<f32> }
  %re = complex.re %z : complex<f32>
  %g = sarek.get %r[0] : !t
  %sum = arith.addf %g, %re : f32
  memref.store %sum, %s[%j] : !s
  %back = memref.load %s[%j] : !s
  memref.store %back, %out[%i] : !v
}
sarek.pipeline @p(%out: !v, %x: !v, %y: !v, %flag: i1) {
  sarek.launch @pick grid [1] block [8] (%out, %x, %y, %flag) : !v, !v, !v, i1
  sarek.launch @pick grid [1] block [8] (%out, %x, %y, %flag) : !v, !v, !v, i1
}
