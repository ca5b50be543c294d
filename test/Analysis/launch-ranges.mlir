// RUN: sarek-opt %s --sarek-flatten --sarek-print-indices=arguments=48,1000 --verify-diagnostics -o /dev/null

// The launch has 10 by 5 blocks, a width of 48 and a size of 1000.
sarek.kernel @launch(%out: memref<i32>, %width: i32, %size: i32) block [4, 8, 1]
    attributes {sarek.grid = array<i32: 10, 5, 1>} {
  %x = sarek.global_id x : i32
  %y = sarek.global_id y : i32
  %row = arith.muli %y, %width : i32
  %flat = arith.addi %row, %x : i32
  // expected-remark @+1 {{4 * block_id.x + 384 * block_id.y + thread_id.x + 48 * thread_id.y, from 0 to 1911}}
  memref.store %flat, %out[] : memref<i32>
  %column = arith.remsi %flat, %width : i32
  // expected-remark-re @+1 {{{{^}}4 * block_id.x + thread_id.x, from}}
  memref.store %column, %out[] : memref<i32>
  %again = arith.divui %flat, %width : i32
  // expected-remark-re @+1 {{{{^}}8 * block_id.y + thread_id.y, from 0 to 39}}
  memref.store %again, %out[] : memref<i32>
  %clamped = arith.minsi %flat, %size : i32
  // expected-remark @+1 {{, 1000), from 0 to 1000}}
  memref.store %clamped, %out[] : memref<i32>
  %unclamped = arith.minsi %x, %size : i32
  // expected-remark-re @+1 {{{{^}}4 * block_id.x + thread_id.x, from 0 to 39}}
  memref.store %unclamped, %out[] : memref<i32>
}

// RUN: not sarek-opt %s --sarek-flatten --sarek-print-indices=arguments=1,2,3 2>&1 | FileCheck %s --check-prefix=MANY
// MANY: error: the option 'arguments' has more values than this kernel has integer arguments: 2
// RUN: not sarek-opt %s --sarek-flatten --sarek-print-indices=arguments=4294967360 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: error: the value 4294967360 does not fit this 'i32'
