// A check does not keep a short loop from being unrolled.

// RUN: sarek-translate --sarek-to-llvmir --checked --arch=x86-64-v4 %s | FileCheck %s
// CHECK-COUNT-16: fadd

sarek.kernel @rows(%out: memref<16xf32>, %which: memref<16xindex>, %x: memref<?x16xf32>)
    block [16, 1, 1] {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %trips = arith.constant 16 : index
  %nothing = arith.constant 0.0 : f32
  %t = sarek.thread_id x
  %total = scf.for %k = %zero to %trips step %one iter_args(%sum = %nothing) -> f32 {
    %row = memref.load %which[%k] : memref<16xindex>
    %v = memref.load %x[%row, %t] : memref<?x16xf32>
    %more = arith.addf %sum, %v : f32
    scf.yield %more : f32
  }
  memref.store %total, %out[%t] : memref<16xf32>
}
