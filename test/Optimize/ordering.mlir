// RUN: sarek-opt %s --sarek-lower-to-core --sarek-forward-accesses | FileCheck %s

!cell = memref<1xf32, #gpu.address_space<workgroup>>

// A reduction over the block is also a barrier, so the cell is read again after it.
// CHECK-LABEL: @reduction_is_a_barrier
// CHECK: sarek.block_reduce
// CHECK: sarek.block_scan
// CHECK: %[[NOW:.*]] = sarek.load
// CHECK: sarek.store %[[NOW]]
sarek.kernel @reduction_is_a_barrier(%out: memref<f32>, %x: f32) block [64, 1, 1] {
  %cell = sarek.shared : !cell
  %zero = arith.constant 0 : index
  %before = memref.load %cell[%zero] : !cell
  %sum = sarek.block_reduce add %before : f32
  %part = sarek.block_scan add %sum : f32
  %now = memref.load %cell[%zero] : !cell
  memref.store %now, %out[] : memref<f32>
}
