// RUN: sarek-opt %s --split-input-file --sarek-check-supported --verify-diagnostics -o /dev/null

// EXAMPLE: --sarek-check-supported
func.func private @scratch() {
  // expected-error @+1 {{'memref.alloc' cannot be used in a kernel}}
  %heap = memref.alloc() : memref<4xf32>
  return
}
sarek.kernel @allocates() {
  func.call @scratch() : () -> ()
}
// END EXAMPLE

// -----

// Code that no kernel reaches may use anything.
func.func private @elsewhere(i7)
func.func @host(%x: i7) {
  %heap = memref.alloc() : memref<4xf32>
  call @elsewhere(%x) : (i7) -> ()
  return
}
sarek.kernel @alone() {
}

// -----

sarek.const private @gravity : f32
sarek.kernel @undefined() {
  // expected-error @+1 {{constant 'gravity' is declared, but no module defines it}}
  %g = sarek.get_const @gravity : f32
}

// -----

sarek.kernel @product(%out: memref<f32>, %x: f32) {
  // expected-error @+1 {{there is no atomic 'mulf'}}
  %old = memref.atomic_rmw mulf %x, %out[] : (f32, memref<f32>) -> f32
}

// -----

sarek.kernel @sized_at_run_time(%n: index) {
  // expected-error @+1 {{a local array needs a static shape}}
  %array = memref.alloca(%n) : memref<?xf32>
}

// -----

// Users may not write the ops of core form.
sarek.kernel @core_op(%i: i32) {
  // expected-error @+1 {{'sarek.widen' cannot be used in a kernel}}
  %wide = sarek.widen %i
}
