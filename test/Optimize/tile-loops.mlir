// RUN: sarek-opt %s --sarek-tile-loops | FileCheck %s
// RUN: sarek-opt %s --sarek-tile-loops=shared-limit=256 | FileCheck %s --check-prefix=NO-ROOM

// The rows of the block share each load. Four of the 100 trips are left over.
// CHECK-LABEL: @columns
// CHECK: %[[TILE:.*]] = sarek.shared : memref<128xf32
// CHECK: scf.for %{{.*}} = %c0_i64 to %c12_i64
// CHECK: %[[ELEMENT:.*]] = sarek.load %arg1
// CHECK: sarek.store %[[ELEMENT]], %[[TILE]]
// CHECK-NEXT: sarek.barrier
// CHECK-NEXT: scf.for %{{.*}} = %c0_i32 to %c8_i32
// CHECK: sarek.load %[[TILE]]
// CHECK: sarek.barrier
// CHECK: scf.for %{{.*}} = %c96_i64 to %c100_i64
// CHECK: sarek.load %arg1
// NO-ROOM-LABEL: @columns
// NO-ROOM-NOT: sarek.shared
// EXAMPLE: --sarek-tile-loops
sarek.kernel @columns(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %start = arith.muli %k, %c64 : i64
    %at = arith.addi %start, %x : i64
    %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
}
// END EXAMPLE

// All threads reach the barriers, and none loads for a column that does not exist.
// CHECK-LABEL: @guarded
// CHECK-NOT: scf.if
// CHECK: scf.for %{{.*}} to %c12_i64
// CHECK: %[[EXISTS:.*]] = arith.cmpi slt, %{{.*}}, %c60_i64
// CHECK: scf.if %[[EXISTS]]
// CHECK: sarek.load %arg1
// CHECK: {{^      }}sarek.barrier
// CHECK: {{^      }}sarek.barrier
// CHECK: scf.if
// CHECK: sarek.store %{{.*}}, %arg0
sarek.kernel @guarded(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c60 = arith.constant 60 : i64
  %c64 = arith.constant 64 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %inside = arith.cmpi slt, %x, %c60 : i64
  scf.if %inside {
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %start = arith.muli %k, %c64 : i64
      %at = arith.addi %start, %x : i64
      %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
  }
}

// The first row of each block has work, so every element is one that is read anyway.
// CHECK-LABEL: @first_row_works
// CHECK: sarek.shared
sarek.kernel @first_row_works(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c25 = arith.constant 25 : i64
  %c64 = arith.constant 64 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %y_i32 = sarek.global_id y : i32
  %y = sarek.widen %y_i32
  %inside = arith.cmpi slt, %y, %c25 : i64
  scf.if %inside {
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %start = arith.muli %k, %c64 : i64
      %at = arith.addi %start, %x : i64
      %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
  }
}

// Here no thread of the last blocks reads anything.
// CHECK-LABEL: @guard_on_the_other_axis
// CHECK-NOT: sarek.shared
sarek.kernel @guard_on_the_other_axis(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c24 = arith.constant 24 : i64
  %c64 = arith.constant 64 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %y_i32 = sarek.global_id y : i32
  %y = sarek.widen %y_i32
  %inside = arith.cmpi slt, %y, %c24 : i64
  scf.if %inside {
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %start = arith.muli %k, %c64 : i64
      %at = arith.addi %start, %x : i64
      %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
  }
}

// CHECK-LABEL: @guard_on_both_axes
// CHECK-NOT: sarek.shared
sarek.kernel @guard_on_both_axes(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %y_i32 = sarek.global_id y : i32
  %y = sarek.widen %y_i32
  %inside = arith.cmpi slt, %x, %y : i64
  scf.if %inside {
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %start = arith.muli %k, %c64 : i64
      %at = arith.addi %start, %x : i64
      %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
  }
}

// CHECK-LABEL: @guard_on_data
// CHECK-NOT: sarek.shared
sarek.kernel @guard_on_data(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias},
    %flags: memref<?xi64> {sarek.slot = #sarek.slot<data, 2, 0>, sarek.noalias})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %flag = sarek.load %flags[%x : i64] : memref<?xi64> -> i64
  %inside = arith.cmpi ne, %flag, %c0 : i64
  scf.if %inside {
    %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
      %start = arith.muli %k, %c64 : i64
      %at = arith.addi %start, %x : i64
      %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
      %next = arith.addf %so_far, %term : f32
      scf.yield %next : f32
    }
    sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
  }
}

// The threads would not reach the same barriers.
// CHECK-LABEL: @uneven
// CHECK-NOT: sarek.shared
sarek.kernel @uneven(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %sum = scf.for %k = %c0 to %x step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %start = arith.muli %k, %c64 : i64
    %at = arith.addi %start, %x : i64
    %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @aliased
// CHECK-NOT: sarek.shared
sarek.kernel @aliased(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>})
    block [16, 8, 1] attributes {sarek.grid = array<i32: 4, 4, 1>, sarek.plan = "tile=8"} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %c100 = arith.constant 100 : i64
  %zero = arith.constant 0.0 : f32
  %x_i32 = sarek.global_id x : i32
  %x = sarek.widen %x_i32
  %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%so_far = %zero) -> f32 : i64 {
    %start = arith.muli %k, %c64 : i64
    %at = arith.addi %start, %x : i64
    %term = sarek.load %in[%at : i64] : memref<?xf32> -> f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }
  sarek.store %sum, %out[%x : i64] : f32 -> memref<?xf32>
}
