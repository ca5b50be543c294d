// RUN: sarek-opt %s --split-input-file --sarek-lower-to-vector=block=64 | FileCheck %s

// The hardware follows short steps by itself.
// CHECK-LABEL: func.func @{{.*}}near
// CHECK-NOT: memref.prefetch
sarek.kernel @near(%out: memref<?xf32>, %in: memref<?xf32>, %n: index) {
  %x = sarek.global_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f32 {
    %row = arith.muli %k, %c64 : index
    %i = arith.addi %row, %x : index
    %v = memref.load %in[%i] : memref<?xf32>
    %t = arith.addf %s, %v : f32
    scf.yield %t : f32
  }
  memref.store %sum, %out[%x] : memref<?xf32>
}

// -----

// A load that jumps by 4,096 elements is fetched four trips ahead.
// CHECK-LABEL: func.func @{{.*}}far
// CHECK: %[[AHEAD:.*]] = arith.constant 16384 : i64
// CHECK: arith.addi %{{.*}}, %[[AHEAD]]
// CHECK: memref.prefetch
sarek.kernel @far(%out: memref<?xf32>, %in: memref<?xf32>, %n: index) {
  %x = sarek.global_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4096 = arith.constant 4096 : index
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %k = %c0 to %n step %c1 iter_args(%s = %zero) -> f32 {
    %row = arith.muli %k, %c4096 : index
    %i = arith.addi %row, %x : index
    %v = memref.load %in[%i] : memref<?xf32>
    %t = arith.addf %s, %v : f32
    scf.yield %t : f32
  }
  memref.store %sum, %out[%x] : memref<?xf32>
}

// -----

// The step of a grid-stride loop is known only when the kernel runs.
// CHECK-LABEL: func.func @{{.*}}grid_stride
// CHECK: memref.prefetch
sarek.kernel @grid_stride(%out: memref<?xf32>, %in: memref<?xf32>, %n: i32) {
  %x = sarek.global_id x : i32
  %blocks = sarek.grid_dim x : i32
  %threads = sarek.block_dim x : i32
  %step = arith.muli %blocks, %threads : i32
  %zero = arith.constant 0.0 : f32
  %end:2 = scf.while (%i = %x, %s = %zero) : (i32, f32) -> (i32, f32) {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i, %s : i32, f32
  } do {
  ^bb0(%i: i32, %s: f32):
    %at = arith.index_cast %i : i32 to index
    %v = memref.load %in[%at] : memref<?xf32>
    %t = arith.addf %s, %v : f32
    %next = arith.addi %i, %step : i32
    scf.yield %next, %t : i32, f32
  }
  %own = arith.index_cast %x : i32 to index
  memref.store %end#1, %out[%own] : memref<?xf32>
}

// -----

// A prefetch cannot use a step that is computed after the load.
// CHECK-LABEL: func.func @{{.*}}late_step
// CHECK-NOT: memref.prefetch
sarek.kernel @late_step(%out: memref<?xf32>, %in: memref<?xf32>, %n: i32) {
  %x = sarek.global_id x : i32
  %zero = arith.constant 0.0 : f32
  %end:2 = scf.while (%i = %x, %s = %zero) : (i32, f32) -> (i32, f32) {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i, %s : i32, f32
  } do {
  ^bb0(%i: i32, %s: f32):
    %at = arith.index_cast %i : i32 to index
    %v = memref.load %in[%at] : memref<?xf32>
    %t = arith.addf %s, %v : f32
    %blocks = sarek.grid_dim x : i32
    %threads = sarek.block_dim x : i32
    %step = arith.muli %blocks, %threads : i32
    %next = arith.addi %i, %step : i32
    scf.yield %next, %t : i32, f32
  }
  %own = arith.index_cast %x : i32 to index
  memref.store %end#1, %out[%own] : memref<?xf32>
}
