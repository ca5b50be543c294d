// RUN: sarek-opt %s --split-input-file --sarek-lower-to-core --sarek-specialize --sarek-check-warps \
// RUN:   --verify-diagnostics -o /dev/null

// EXAMPLE: --sarek-lower-to-core --sarek-specialize --sarek-check-warps
sarek.kernel @first_row() block [16, 4, 1] {
  // expected-note @+1 {{the condition depends on 'thread_id.y'}}
  %y = sarek.thread_id y : i32
  %zero = arith.constant 0 : i32
  %first = arith.cmpi eq, %y, %zero : i32
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %first {
    // expected-error @+1 {{'warp_barrier' may not be reached by every thread of the warp}}
    sarek.warp_barrier
  }
}
// END EXAMPLE

// -----

// With rows of 32 threads, the same branch takes whole warps.
sarek.kernel @first_warp() block [32, 4, 1] {
  %y = sarek.thread_id y : i32
  %zero = arith.constant 0 : i32
  %first = arith.cmpi eq, %y, %zero : i32
  scf.if %first {
    sarek.warp_barrier
  }
}

// -----

sarek.kernel @negative_lane(%v: f32) block [32, 1, 1] {
  %lane = arith.constant -1 : i32
  // expected-error @+1 {{'shuffle' names lane -1, but a warp has 32 lanes}}
  %w = sarek.shuffle idx %v, %lane : f32
}

// -----

// Whole warps get the same sum of equal values.
sarek.kernel @whole_warps(%v: i32) block [64, 1, 1] {
  %sum = sarek.warp_reduce add %v : i32
  %grew = arith.cmpi sgt, %sum, %v : i32
  scf.if %grew {
    sarek.barrier
  }
}
