// Where a tile, or the product of a warp, cannot be used.
// RUN: sarek-opt %s --split-input-file --sarek-lower-to-nvvm --verify-diagnostics

sarek.kernel @local(%i: index) block [32, 1, 1] {
  %own = sarek.local : memref<2x3xi32>
  // expected-error @+1 {{a tile belongs to the whole block, and a local array to one thread; use a shared array}}
  %t = sarek.tile_load %own[%i, %i] : memref<2x3xi32> -> !sarek.tile<2x3xi32>
}

// -----

sarek.kernel @reads_in_map(%a: memref<i32>) block [32, 1, 1] {
  %t = sarek.tile_map() : () -> !sarek.tile<2x3xi32> {
    // expected-error @+1 {{'memref.load' cannot compute a tile's elements; only arithmetic and math functions can}}
    %x = memref.load %a[] : memref<i32>
    sarek.yield %x : i32
  }
}

// -----

sarek.kernel @any_block(%a: memref<?x?xi32>, %i: index) {
  // expected-error @+1 {{an operation on tiles needs the block's size}}
  %t = sarek.tile_iota 0 : !sarek.tile<2x3xi32>
  sarek.tile_store %t, %a[%i, %i] : !sarek.tile<2x3xi32> -> memref<?x?xi32>
}

// -----

!t = !sarek.tile<2x3xi32>
// expected-note @+1 {{'down' has a recursive call that is not a tail call}}
sarek.func @down(%t: !t, %more: i1) -> !t max_depth 4 {
  %false = arith.constant false
  scf.if %more {
    // expected-error @+1 {{recursion with max_depth cannot use tiles}}
    %u = sarek.call @down(%t, %false) : (!t, i1) -> !t
    sarek.printf "back"
  }
  sarek.return %t : !t
}
sarek.kernel @recursion(%more: i1) block [32, 1, 1] {
  %t = sarek.tile_iota 0 : !t
  %u = sarek.call @down(%t, %more) : (!t, i1) -> !t
}

// -----

sarek.func @count() {
  // expected-error @+1 {{an intrinsic function cannot use tiles}}
  %t = sarek.tile_iota 0 : !sarek.tile<2x3xi32>
}
sarek.func @opaque() intrinsic synchronizing {
  sarek.call @count() : () -> ()
}
sarek.kernel @in_intrinsic() block [32, 1, 1] {
  sarek.call @opaque() : () -> ()
}

// -----

sarek.func @keep<T: any>(%x: !sarek.var<T>) intrinsic uniform {
}
sarek.kernel @to_intrinsic() block [32, 1, 1] {
  %t = sarek.tile_iota 0 : !sarek.tile<2x3xi32>
  // expected-error @+1 {{an intrinsic function cannot use tiles}}
  sarek.call @keep(%t) : (!sarek.tile<2x3xi32>) -> ()
}

// -----

!T = !sarek.var<T>
sarek.func @hold<T: any>(%x: !T) {
  // expected-error @+1 {{cannot hold}}
  %own = sarek.local : memref<4x!T>
}
sarek.kernel @in_array() block [32, 1, 1] {
  %t = sarek.tile_iota 0 : !sarek.tile<2x3xi32>
  sarek.call @hold(%t) : (!sarek.tile<2x3xi32>) -> ()
}

// -----

!any = !sarek.tile<2x2x!sarek.var<T>>
sarek.func @square<T: number>(%t: !any) {
  // expected-error @+1 {{cannot multiply 'i32' by 'i32'}}
  %u = sarek.tile_matmul %t, %t, %t : !any, !any -> !any
}
sarek.kernel @generic_product() block [32, 1, 1] {
  %t = sarek.tile_iota 0 : !sarek.tile<2x2xi32>
  sarek.call @square(%t) : (!sarek.tile<2x2xi32>) -> ()
}

// -----

sarek.kernel @partial_warp(%x: f32) block [40, 1, 1] {
  // expected-error @+1 {{'warp_matmul' needs whole warps; give the block a multiple of 32 threads}}
  %d:4 = sarek.warp_matmul %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x
      : (f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32) -> (f32, f32, f32, f32)
}

// -----

sarek.kernel @some_lanes(%x: f32, %n: index) block [32, 1, 1] {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %id = sarek.thread_id x
  %first = arith.cmpi eq, %id, %n : index
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %first {
    // expected-error @+1 {{'warp_matmul' may not be reached by every thread of the warp}}
    %d:4 = sarek.warp_matmul %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x
        : (f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32) -> (f32, f32, f32, f32)
  }
}
