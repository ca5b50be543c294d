// DEFINE: %{prepare} = sarek-opt %s --sarek-lower-to-core
// RUN: %{prepare} --sarek-split-grid=first-axis=1 | FileCheck %s
// RUN: %{prepare} --sarek-split-grid=first-axis=3 \
// RUN:   | FileCheck %s --check-prefix=NONE --implicit-check-not='slot<grid_'

// CHECK-LABEL: @rows_left
// CHECK-SAME: %[[SIZE:[a-z0-9]*]]: i32 {sarek.slot = #sarek.slot<grid_size, 0, 1>}
// CHECK-SAME: %[[BASE:[a-z0-9]*]]: i32 {sarek.slot = #sarek.slot<grid_base, 0, 1>}
// CHECK: %[[IN_PART:.*]] = sarek.block_id y
// CHECK: %[[ROW:.*]] = arith.addi %[[IN_PART]], %[[BASE]]
// CHECK: arith.subi %[[SIZE]], %[[ROW]]
// NONE: sarek.grid_dim y
// EXAMPLE: --sarek-lower-to-core --sarek-split-grid=first-axis=1
sarek.kernel @rows_left(%out: memref<i32>) {
  %rows = sarek.grid_dim y : i32
  %row = sarek.block_id y : i32
  %left = arith.subi %rows, %row : i32
  memref.store %left, %out[] : memref<i32>
}
// END EXAMPLE

// A global id moves by whole blocks, and the x axis is not split.
// CHECK-LABEL: @global
// CHECK: %[[X:.*]] = sarek.global_id x
// CHECK: %[[IN_PART:.*]] = sarek.global_id z
// CHECK: %[[THREADS:.*]] = sarek.block_dim z
// CHECK: %[[FIRST:.*]] = arith.muli %arg0, %[[THREADS]]
// CHECK: %[[Z:.*]] = arith.addi %[[IN_PART]], %[[FIRST]]
// CHECK: sarek.printf {{.*}}, %[[X]], %[[Z]]
sarek.kernel @global() {
  %x = sarek.global_id x : i32
  %z = sarek.global_id z : i32
  sarek.printf "%d %d", %x, %z : i32, i32
}
