// Fusion comes before arithmetic is defined. So it must not fold the ops that
// upstream would give another result than the language does.

// RUN: cat %S/Inputs/kernels.mlir %s > %t.mlir
// RUN: sarek-opt --sarek-fuse=remarks=0 %t.mlir | FileCheck %s

sarek.kernel @edges(%out: !v, %count: i32, %offset: index, %real: f32) {
  %i = sarek.global_id x
  %one = arith.constant 1 : i32
  %shifted = arith.shli %one, %count : i32
  %truncated = arith.fptosi %real : f32 to i32
  %zero = arith.subi %count, %count : i32
  %quotient = arith.divsi %one, %zero : i32
  %narrow = arith.index_cast %offset : index to i8
  %wrapped = arith.index_cast %narrow : i8 to index
  %at = arith.addi %i, %wrapped : index
  %part = arith.addi %shifted, %truncated : i32
  %sum = arith.addi %part, %quotient : i32
  %number = arith.sitofp %sum : i32 to f32
  %unit = arith.constant 1.0 : f32
  %e = math.exp %unit : f32
  %value = arith.addf %number, %e : f32
  %old = memref.load %out[%i] : !v
  %place = arith.index_cast %at : index to i32
  %real_place = arith.sitofp %place : i32 to f32
  %product = arith.mulf %old, %real_place : f32
  %new = arith.addf %product, %value : f32
  memref.store %new, %out[%i] : !v
}

// The two launches share each of these ops, but none is folded.
// CHECK-LABEL: sarek.kernel private @"edges+edges"
// CHECK: arith.index_cast %{{.*}} : index to i8
// CHECK: arith.index_cast %{{.*}} : i8 to index
// CHECK: arith.shli %c1_i32, %c33_i32
// CHECK: arith.fptosi
// CHECK: arith.divsi %c1_i32, %c0_i32
// CHECK: sarek.math exp
// CHECK-NOT: arith.shli
// CHECK-NOT: sarek.math
// CHECK: sarek.pipeline @twice
sarek.pipeline @twice(%out: !v, %offset: index) {
  %count = arith.constant 33 : i32
  %huge = arith.constant 1.0e20 : f32
  sarek.launch @edges grid [4] block [64] (%out, %count, %offset, %huge) : !v, i32, index, f32
  sarek.launch @edges grid [4] block [64] (%out, %count, %offset, %huge) : !v, i32, index, f32
}
