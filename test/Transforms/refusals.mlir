// RUN: sarek-opt %s --split-input-file --sarek-lower-to-nvvm --verify-diagnostics

sarek.kernel @allocates() {
  // expected-error @+1 {{'memref.alloc' cannot be used in a kernel}}
  %heap = memref.alloc() : memref<4xf32>
}

// -----

sarek.kernel @odd_width() {
  // expected-error @+1 {{a kernel cannot have a value of type 'i7'}}
  %seven = arith.constant 1 : i7
}

// -----

sarek.func private @elsewhere()
sarek.kernel @undefined() {
  // expected-error @+1 {{function 'elsewhere' is declared, but no module defines it}}
  sarek.call @elsewhere() : () -> ()
}

// -----

memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
sarek.kernel @writes_table(%i: index, %v: i32) {
  %table = memref.get_global @table : memref<2xi32>
  // expected-error @+1 {{a constant table cannot be written}}
  memref.store %v, %table[%i] : memref<2xi32>
}

// -----

sarek.kernel @sized_by_thread() {
  %t = sarek.thread_id x
  // expected-error @+2 {{the size of this shared array is not known at launch}}
  // expected-note @+1 {{it must follow from constants, the block's size and integer arguments}}
  %tile = sarek.shared(%t) : memref<?xf32, #gpu.address_space<workgroup>>
}

// -----

sarek.kernel @greedy(%i: index, %v: f32) {
  // expected-error @+1 {{kernel 'greedy' needs 65536 bytes of shared memory, but the limit is 49152}}
  %tile = sarek.shared : memref<16384xf32, #gpu.address_space<workgroup>>
  memref.store %v, %tile[%i] : memref<16384xf32, #gpu.address_space<workgroup>>
}

// -----

// expected-note @+1 {{return the call's result unchanged, or bound the recursion, as in 'max_depth 32'}}
sarek.func private @sum(%n: i32) -> i32 {
  // expected-error @+1 {{this recursive call of 'sum' is not a tail call}}
  %rest = sarek.call @sum(%n) : (i32) -> i32
  %total = arith.addi %rest, %n : i32
  sarek.return %total : i32
}

// -----

// expected-note @+1 {{'walk' has a recursive call that is not a tail call}}
sarek.func private @walk() max_depth 4 {
  sarek.call @walk() : () -> ()
  // expected-error @+1 {{recursion with max_depth cannot synchronize}}
  sarek.barrier
}

// -----

sarek.func private @grow<T>(%x: !sarek.var<T>) {
  %pair = sarek.pack %x : !sarek.tuple<!sarek.var<T>>
  // expected-error @+2 {{the instantiation of 'grow' does not end: its types keep changing}}
  // expected-note @+1 {{'grow<!sarek.tuple<i32>>' is needed here}}
  sarek.call @grow(%pair) : (!sarek.tuple<!sarek.var<T>>) -> ()
  // expected-note @-1 {{'grow<!sarek.tuple<!sarek.tuple<i32>>>' is needed here}}
}
sarek.kernel @endless(%x: i32) {
  // expected-note @+1 {{'grow<i32>' is needed here}}
  sarek.call @grow(%x) : (i32) -> ()
}

// -----

sarek.kernel @far_lane(%v: f32) block [32, 1, 1] {
  %lane = arith.constant 32 : i32
  // expected-error @+1 {{'shuffle' names lane 32, but a warp has 32 lanes}}
  %w = sarek.shuffle idx %v, %lane : f32
}

// -----

sarek.kernel @half_warp(%p: i1) block [64, 1, 1] {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %t = sarek.thread_id x
  %c16 = arith.constant 16 : index
  %low = arith.cmpi slt, %t, %c16 : index
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %low {
    // expected-error @+1 {{'vote' may not be reached by every thread of the warp}}
    %any = sarek.vote any %p
  }
}

// -----

sarek.kernel @unknown_block() {
  // expected-error @+1 {{'warp_barrier' needs the block's size}}
  sarek.warp_barrier
}

// -----

// No kernel calls this function, so it may use the heap.
sarek.func @unused(%n: index) -> index max_depth 4 {
  %dynamic = memref.alloc(%n) : memref<?xf32>
  %strided = memref.alloc() : memref<4xf32, strided<[2]>>
  %inner = sarek.call @unused(%n) : (index) -> index
  %twice = arith.addi %inner, %inner : index
  sarek.return %twice : index
}

// -----

sarek.func @unused(%n: index) -> index max_depth 4 {
  // expected-error @+1 {{a local array needs a static shape and the identity layout}}
  %dynamic = memref.alloca(%n) : memref<?xf32>
  %inner = sarek.call @unused(%n) : (index) -> index
  %twice = arith.addi %inner, %inner : index
  sarek.return %twice : index
}

// -----

sarek.kernel @rounds_up(%x: f32) {
  // expected-error @+1 {{kernels only round to nearest}}
  %half = arith.truncf %x upward : f32 to f16
}
