// Round trips of ids, synchronization, collectives and warp ops.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

// CHECK-LABEL: sarek.kernel @ids
sarek.kernel @ids() {
  // CHECK-NEXT: sarek.thread_id x{{$}}
  // CHECK-NEXT: sarek.block_id y : i32
  // CHECK-NEXT: sarek.block_dim z{{$}}
  // CHECK-NEXT: sarek.grid_dim x : i32
  // CHECK-NEXT: sarek.global_id y{{$}}
  // CHECK-NEXT: sarek.lane_id{{$}}
  // CHECK-NEXT: sarek.warp_id : i32
  // CHECK-NEXT: sarek.warp_size{{$}}
  %0 = sarek.thread_id x
  %1 = sarek.block_id y : i32
  %2 = sarek.block_dim z : index
  %3 = sarek.grid_dim x : i32
  %4 = sarek.global_id y
  %5 = sarek.lane_id
  %6 = sarek.warp_id : i32
  %7 = sarek.warp_size
}

// CHECK-LABEL: sarek.kernel @block
// CHECK-SAME: (%[[N:.*]]: i32, %[[X:.*]]: f32)
sarek.kernel @block(%n: i32, %x: f32) {
  // CHECK-NEXT: sarek.barrier
  // CHECK-NEXT: sarek.fence block
  // CHECK-NEXT: sarek.fence device
  // CHECK-NEXT: sarek.assume_uniform %[[N]] : i32
  // CHECK-NEXT: sarek.block_reduce add %[[X]] : f32
  // CHECK-NEXT: sarek.block_scan umax %[[N]] : i32
  sarek.barrier
  sarek.fence block
  sarek.fence device
  %0 = sarek.assume_uniform %n : i32
  %1 = sarek.block_reduce add %x : f32
  %2 = sarek.block_scan umax %n : i32

  // CHECK-NEXT: sarek.superstep {
  sarek.superstep {
  }
  // CHECK: sarek.superstep -> i32, f32 {
  // CHECK-NEXT: sarek.yield %[[N]], %[[X]] : i32, f32
  %3:2 = sarek.superstep -> i32, f32 {
    sarek.yield %n, %x : i32, f32
  }
}

// CHECK-LABEL: sarek.kernel @warp
// CHECK-SAME: (%[[C:.*]]: i1, %[[N:.*]]: i32, %[[X:.*]]: f64)
sarek.kernel @warp(%c: i1, %n: i32, %x: f64) {
  // CHECK-NEXT: sarek.warp_barrier
  // CHECK-NEXT: sarek.shuffle idx %[[X]], %[[N]] : f64
  // CHECK-NEXT: sarek.shuffle up %[[N]], %[[N]] : i32
  // CHECK-NEXT: sarek.shuffle down %[[C]], %[[N]] : i1
  // CHECK-NEXT: sarek.shuffle xor %[[X]], %[[N]] : f64
  // CHECK-NEXT: sarek.vote any %[[C]]
  // CHECK-NEXT: sarek.vote all %[[C]]
  // CHECK-NEXT: sarek.ballot %[[C]]
  // CHECK-NEXT: sarek.warp_reduce xor %[[C]] : i1
  sarek.warp_barrier
  %0 = sarek.shuffle idx %x, %n : f64
  %1 = sarek.shuffle up %n, %n : i32
  %2 = sarek.shuffle down %c, %n : i1
  %3 = sarek.shuffle xor %x, %n : f64
  %4 = sarek.vote any %c
  %5 = sarek.vote all %c
  %6 = sarek.ballot %c
  %7 = sarek.warp_reduce xor %c : i1
}
