// RUN: sarek-opt %s --sarek-lower-to-core=checked --sarek-split-edges --canonicalize \
// RUN:   | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: sarek-opt %s --sarek-lower-to-core=checked --sarek-split-edges=branches --canonicalize \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CPU

// CHECK-LABEL: @inner_blocks
// CHECK: sarek.block_id x
// CHECK: scf.if
// CHECK-NEXT: sarek.store
// CHECK-NEXT: } else {
// CHECK: sarek.check bounds
// EXAMPLE: --sarek-lower-to-core=checked --sarek-split-edges --canonicalize
sarek.kernel @inner_blocks(%out: memref<?xf32>, %x: f32) block [64, 1, 1] {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
}
// END EXAMPLE

// CHECK-LABEL: @inner_trips
// CHECK: scf.for
// CHECK: sarek.from_end
// CHECK: } {cold}
// CHECK-NEXT: scf.for
// CHECK-NOT: sarek.{{from_end|check}}
// CHECK: scf.for
// CHECK: sarek.check bounds
sarek.kernel @inner_trips(%out: memref<?xf32>, %x: f32, %n: index) block [1, 1, 1] {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %size = memref.dim %out, %zero : memref<?xf32>
  scf.for %k = %zero to %n step %one {
    %before = arith.subi %k, %one : index
    %at = sarek.from_end %before, %size
    memref.store %x, %out[%at] : memref<?xf32>
  }
}

// CHECK-LABEL: @barriers_stay
// CHECK: sarek.barrier
// CHECK-NOT: sarek.barrier
sarek.kernel @barriers_stay(%out: memref<?xf32>, %x: f32) block [64, 1, 1] {
  %i = sarek.global_id x
  memref.store %x, %out[%i] : memref<?xf32>
  sarek.barrier
  %v = memref.load %out[%i] : memref<?xf32>
  %w = arith.addf %v, %x : f32
  memref.store %w, %out[%i] : memref<?xf32>
}

// One test covers both accesses.
// CHECK-LABEL: @from_data
// CHECK: sarek.load %arg4
// CHECK: %[[USUAL:.*]] = sarek.likely
// CHECK: scf.if %[[USUAL]]
// CHECK-NEXT: sarek.load %arg2
// CHECK-NEXT: sarek.store
// CHECK-NEXT: } else {
// CHECK-COUNT-2: sarek.check bounds
sarek.kernel @from_data(%out: memref<?xf32>, %x: memref<?xf32>, %which: memref<index>) block [64, 1, 1] {
  %at = memref.load %which[] : memref<index>
  %v = memref.load %x[%at] : memref<?xf32>
  memref.store %v, %out[%at] : memref<?xf32>
}

// CHECK-LABEL: @from_data_in_a_loop
// CHECK: scf.for
// CPU: sarek.likely
// GPU-NOT: sarek.likely
// CHECK: sarek.check bounds
sarek.kernel @from_data_in_a_loop(%out: memref<index>, %links: memref<?xindex>, %n: index) block [64, 1, 1] {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %last = scf.for %k = %zero to %n step %one iter_args(%at = %zero) -> index {
    %next = memref.load %links[%at] : memref<?xindex>
    scf.yield %next : index
  }
  memref.store %last, %out[] : memref<index>
}
