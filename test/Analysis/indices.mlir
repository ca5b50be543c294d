// RUN: sarek-opt %s --split-input-file --sarek-structure-exits --sarek-flatten --sarek-print-indices --verify-diagnostics -o /dev/null

// EXAMPLE: --sarek-flatten --sarek-print-indices -o /dev/null
sarek.kernel @digits(%out: memref<i32>, %n: i32) block [64, 1, 1] {
  %i = sarek.global_id x : i32
  %c8 = arith.constant 8 : i32
  %c64 = arith.constant 64 : i32
  %block = arith.divsi %i, %c64 : i32
  %row = arith.muli %block, %n : i32
  %column = arith.remsi %i, %c8 : i32
  %flat = arith.addi %row, %column : i32
  // expected-remark @+1 {{block_id.x * %arg1 + remsi(64 * block_id.x + thread_id.x, 8), from}}
  memref.store %flat, %out[] : memref<i32>
  // expected-remark @+1 {{from 0 to 7}}
  memref.store %column, %out[] : memref<i32>
}
// END EXAMPLE

// -----

sarek.kernel @sums(%out: memref<i32>, %n: i32) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %b = sarek.block_id x : i32
  %i = sarek.global_id x : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c64 = arith.constant 64 : i32
  // expected-remark @+1 {{64 * block_id.x + thread_id.x, from 0 to 2147483583}}
  memref.store %i, %out[] : memref<i32>
  %first = arith.muli %b, %c64 : i32
  %own = arith.subi %i, %first : i32
  // expected-remark-re @+1 {{{{^}}thread_id.x, from}}
  memref.store %own, %out[] : memref<i32>
  %next = arith.addi %b, %c1 : i32
  %row = arith.muli %next, %n : i32
  %four = arith.shli %t, %c2 : i32
  %sum = arith.addi %row, %four : i32
  // expected-remark @+1 {{block_id.x * %arg1 + 4 * thread_id.x + %arg1, from}}
  memref.store %sum, %out[] : memref<i32>
  %joined = arith.ori %four, %c1 : i32
  // expected-remark @+1 {{4 * thread_id.x + 1, from}}
  memref.store %joined, %out[] : memref<i32>
  %mixed = arith.ori %four, %t : i32
  // expected-remark @+1 {{ori(4 * thread_id.x, thread_id.x), from}}
  memref.store %mixed, %out[] : memref<i32>
  // Coefficients wrap as the integers do.
  %half = arith.constant 65536 : i32
  %big = arith.muli %n, %half : i32
  %gone = arith.muli %big, %half : i32
  // expected-remark-re @+1 {{{{^}}0, from}}
  memref.store %gone, %out[] : memref<i32>
}

// -----

sarek.kernel @divisions(%out: memref<i32>, %n: i32) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %c8 = arith.constant 8 : i32
  %m4 = arith.constant -4 : i32
  %four = arith.muli %t, %c4 : i32
  %field = arith.addi %four, %c3 : i32
  %record = arith.shrsi %field, %c2 : i32
  // expected-remark-re @+1 {{{{^}}thread_id.x, from 0 to 63}}
  memref.store %record, %out[] : memref<i32>
  %within = arith.andi %field, %c3 : i32
  // expected-remark-re @+1 {{{{^}}3, from}}
  memref.store %within, %out[] : memref<i32>
  %start = arith.andi %field, %m4 : i32
  // expected-remark-re @+1 {{{{^}}4 * thread_id.x, from}}
  memref.store %start, %out[] : memref<i32>

  %high = arith.divsi %n, %c8 : i32
  %low = arith.remsi %n, %c8 : i32
  %scaled = arith.muli %high, %c8 : i32
  %whole = arith.addi %scaled, %low : i32
  // expected-remark-re @+1 {{{{^}}%arg1, from}}
  memref.store %whole, %out[] : memref<i32>
  // A mask is not the remainder of a division that rounds toward zero.
  %c7 = arith.constant 7 : i32
  %bits = arith.andi %n, %c7 : i32
  %other = arith.addi %scaled, %bits : i32
  // expected-remark @+1 {{andi(%arg1, 7) + 8 * divsi(%arg1, 8), from}}
  memref.store %other, %out[] : memref<i32>

  // `4 n + 3` may wrap or be negative. Only its low bits are still known.
  %any = arith.muli %n, %c4 : i32
  %wraps = arith.addi %any, %c3 : i32
  %quotient = arith.shrsi %wraps, %c2 : i32
  // expected-remark @+1 {{shrsi(4 * %arg1 + 3, 2), from}}
  memref.store %quotient, %out[] : memref<i32>
  %remainder = arith.remsi %wraps, %c4 : i32
  // expected-remark @+1 {{remsi(4 * %arg1 + 3, 4), from -3 to 3}}
  memref.store %remainder, %out[] : memref<i32>
  %masked = arith.andi %wraps, %c3 : i32
  // expected-remark-re @+1 {{{{^}}3, from}}
  memref.store %masked, %out[] : memref<i32>
}

// -----

sarek.kernel @clamps(%out: memref<i32>, %n: i32) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %c1 = arith.constant 1 : i32
  %next = arith.addi %t, %c1 : i32
  %least = arith.minsi %next, %t : i32
  // expected-remark-re @+1 {{{{^}}thread_id.x, from}}
  memref.store %least, %out[] : memref<i32>
  %most = arith.maxui %next, %t : i32
  // expected-remark-re @+1 {{{{^}}thread_id.x + 1, from}}
  memref.store %most, %out[] : memref<i32>
  %clamped = arith.minsi %t, %n : i32
  // expected-remark @+1 {{minsi(thread_id.x, %arg1), from -2147483648 to 63}}
  memref.store %clamped, %out[] : memref<i32>
  %wraps = arith.addi %n, %c1 : i32
  %unknown = arith.minsi %n, %wraps : i32
  // expected-remark @+1 {{minsi(%arg1, %arg1 + 1), from}}
  memref.store %unknown, %out[] : memref<i32>
}

// -----

sarek.kernel @extensions(%out: memref<i64>, %n: i32) block [64, 1, 1] {
  %i = sarek.global_id x : i32
  %c1 = arith.constant 1 : i32
  %before = arith.subi %i, %c1 : i32
  %signed = arith.extsi %before : i32 to i64
  // expected-remark-re @+1 {{{{^}}64 * block_id.x + thread_id.x - 1, from -1 to}}
  memref.store %signed, %out[] : memref<i64>
  %unsigned = arith.extui %before : i32 to i64
  // expected-remark @+1 {{extui(64 * block_id.x + thread_id.x - 1), from 0 to}}
  memref.store %unsigned, %out[] : memref<i64>
  %wraps = arith.addi %i, %n : i32
  %wide = arith.extsi %wraps : i32 to i64
  // expected-remark @+1 {{extsi(64 * block_id.x + thread_id.x + %arg1), from}}
  memref.store %wide, %out[] : memref<i64>
}

// -----

sarek.kernel @counters(%out: memref<i32>, %n: i32) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %c3 = arith.constant 3 : i32
  %c100 = arith.constant 100 : i32
  scf.for %k = %t to %c100 step %c3 : i32 {
    // expected-remark @+1 {{{step 3}, from 0 to 99}}
    memref.store %k, %out[] : memref<i32>
  }
  %last:2 = scf.while (%a = %t, %b = %t) : (i32, i32) -> (i32, i32) {
    %go = arith.cmpi slt, %a, %c100 : i32
    scf.condition(%go) %b, %a : i32, i32
  } do {
  ^bb0(%b: i32, %a: i32):
    // expected-remark @+1 {{{step %arg1 - 3}, from}}
    memref.store %a, %out[] : memref<i32>
    // expected-remark-re @+1 {{{{^%arg[0-9]+}}, from}}
    memref.store %b, %out[] : memref<i32>
    %up = arith.addi %n, %a : i32
    %next = arith.subi %up, %c3 : i32
    %twice = arith.addi %b, %b : i32
    scf.yield %next, %twice : i32, i32
  }
}

// A value that a loop carries has neither the step nor the range of its counter.
sarek.kernel @carried(%out: memref<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c3 = arith.constant 3 : i32
  %c100 = arith.constant 100 : i32
  %last = scf.for %k = %c0 to %c100 step %c3 iter_args(%a = %n) -> (i32) : i32 {
    // expected-remark-re @+1 {{{{^%arg[0-9]+}}, from -2147483648 to 2147483647}}
    memref.store %a, %out[] : memref<i32>
    %twice = arith.addi %a, %a : i32
    scf.yield %twice : i32
  }
}

// -----

sarek.kernel @subscripts(%out: memref<8x32xf32>, %x: f32) block [32, 8, 1] {
  %column = sarek.thread_id x
  %row = sarek.thread_id y
  // expected-remark @+1 {{index thread_id.x + 32 * thread_id.y, from 0 to 255}}
  memref.store %x, %out[%row, %column] : memref<8x32xf32>
}
