// All threads of a block reach a tile's op, with the same operands.
// RUN: sarek-opt %s --split-input-file --sarek-check-convergence --verify-diagnostics

sarek.kernel @k(%a: memref<?x?xi32>, %n: index) {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %id = sarek.thread_id x
  %first = arith.cmpi eq, %id, %n : index
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %first {
    // expected-error @+1 {{an operation on tiles may not be reached by every thread of the block}}
    %t = sarek.tile_load %a[%n, %n] : memref<?x?xi32> -> !sarek.tile<2x3xi32>
  }
}

// -----

sarek.kernel @k(%a: memref<?x?xi32>, %n: index) {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %id = sarek.thread_id x
  %first = arith.cmpi eq, %id, %n : index
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %first {
    // expected-error @+1 {{an operation on tiles may not be reached by every thread of the block}}
    %t = sarek.tile_iota 0 : !sarek.tile<2x3xi32>
  }
}

// -----

sarek.kernel @k(%a: memref<?x?xi32>, %n: index, %x: i32) {
  // expected-note @+1 {{the operand depends on 'thread_id.x'}}
  %id = sarek.thread_id x
  // A note without a place is expected once, for all the cases below.
  // expected-note @unknown {{to make a tile of the threads' own numbers, store them to a shared array and load that}}
  // expected-error @+1 {{a tile belongs to the whole block, but its threads may disagree on an operand here}}
  %t = sarek.tile_load %a[%n, %id] : memref<?x?xi32> -> !sarek.tile<2x3xi32>
}

// -----

sarek.kernel @k(%a: memref<?x?xi32>, %n: index, %x: i32) {
  // expected-note @+1 {{the operand depends on 'thread_id.x'}}
  %id = sarek.thread_id x : i32
  // expected-error @+1 {{a tile belongs to the whole block, but its threads may disagree on an operand here}}
  %t = sarek.tile_load %a[%n, %n] fill %id : memref<?x?xi32> -> !sarek.tile<2x3xi32>
}

// -----

sarek.kernel @k(%a: memref<?x?xi32>, %n: index, %x: i32) {
  // expected-note @+1 {{the operand depends on 'thread_id.x'}}
  %id = sarek.thread_id x : i32
  // expected-error @+1 {{a tile belongs to the whole block, but its threads may disagree on an operand here}}
  %t = sarek.tile_full %id : !sarek.tile<2x3xi32>
}

// -----

sarek.kernel @k(%a: memref<?x?xi32>, %n: index, %x: i32) {
  // expected-note @+1 {{the operand depends on 'thread_id.x'}}
  %id = sarek.thread_id x : i32
  // expected-error @+1 {{a tile belongs to the whole block, but its threads may disagree on an operand here}}
  %t = sarek.tile_map() : () -> !sarek.tile<2x3xi32> {
    %sum = arith.addi %id, %x : i32
    sarek.yield %sum : i32
  }
}

// -----

sarek.kernel @k(%a: memref<?x?xi32>, %n: index, %x: i32) {
  // expected-note @+1 {{the operand depends on 'thread_id.x'}}
  %id = sarek.thread_id x
  %first = arith.cmpi eq, %id, %n : index
  %rows = sarek.tile_iota 0 : !sarek.tile<2x3xi32>
  %columns = sarek.tile_iota 1 : !sarek.tile<2x3xi32>
  %t = arith.select %first, %rows, %columns : !sarek.tile<2x3xi32>
  // expected-error @+1 {{a tile belongs to the whole block, but its threads may disagree on an operand here}}
  sarek.tile_store %t, %a[%n, %n] : !sarek.tile<2x3xi32> -> memref<?x?xi32>
}

// -----

sarek.kernel @k(%a: memref<?x?xi32>, %n: index, %x: i32) {
  // expected-note @+1 {{the operand depends on 'thread_id.x'}}
  %id = sarek.thread_id x
  %own = memref.subview %a[%id, 0] [2, 3] [1, 1]
      : memref<?x?xi32> to memref<2x3xi32, strided<[?, 1], offset: ?>>
  // expected-error @+1 {{a tile belongs to the whole block, but its threads may disagree on an operand here}}
  %t = sarek.tile_load %own[%n, %n] : memref<2x3xi32, strided<[?, 1], offset: ?>> -> !sarek.tile<2x3xi32>
}

// -----

// The block's id, and what the block has reduced, are the same in all threads.
sarek.kernel @accepted(%a: memref<?x?xi32>) {
  %block = sarek.block_id x
  %id = sarek.thread_id x : i32
  %sum = sarek.block_reduce add %id : i32
  %t = sarek.tile_load %a[%block, %block] fill %sum : memref<?x?xi32> -> !sarek.tile<2x3xi32>
  sarek.tile_store %t, %a[%block, %block] : !sarek.tile<2x3xi32> -> memref<?x?xi32>
}
