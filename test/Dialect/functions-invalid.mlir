// Malformed kernels, functions, calls and constants.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected a constraint}}
sarek.func private @f<T: real>()

// -----

// expected-error @below {{expected a convergence class}}
sarek.func @f() intrinsic pure {}

// -----

// expected-error @below {{type parameter T is declared twice}}
sarek.func private @f<T, T: float>(%x: i32) {}

// -----

// expected-error @below {{type variable U is not a type parameter of 'k'}}
sarek.kernel @k<T>(%a: memref<?x!sarek.var<U>>) {}

// -----

sarek.func @f() {
  // expected-error @below {{type variable U is not a type parameter of 'f'}}
  %v = sarek.undef : !sarek.tuple<!sarek.var<U>>
}

// -----

sarek.func private @g<T>()
sarek.func @f() {
  // expected-error @below {{type variable U is not a type parameter of 'f'}}
  sarek.call @g<!sarek.var<U>>() : () -> ()
}

// -----

// expected-error @below {{the block needs three positive sizes, as in 'block [256, 1, 1]'}}
sarek.kernel @k() block [256] {}

// -----

// expected-error @below {{the block needs three positive sizes}}
sarek.kernel @k() block [8, 0, 1] {}

// -----

// expected-error @below {{a block may have at most 1024 threads, but this one is 32 x 32 x 2}}
sarek.kernel @k() block [32, 32, 2] {}

// -----

// expected-error @below {{a block may have at most 1024 threads}}
sarek.kernel @k() block [65536, 65536, 1] {}

// -----

// expected-error @below {{a kernel needs a body}}
sarek.kernel private @k()

// -----

// expected-error @below {{a kernel has no results; write them to a buffer}}
sarek.kernel @k() -> i32 {}

// -----

// expected-error @below {{the warp size must be a power of two up to 64}}
sarek.kernel @k() warp_size 24 {}

// -----

// expected-error @below {{argument 1 has type 'memref<*xf32>', but must be a number, an aggregate or a ranked memref of these}}
sarek.kernel @k(%n: i32, %a: memref<*xf32>) {}

// -----

// expected-error @below {{argument 0 needs an identity or strided layout}}
sarek.kernel @k(%a: memref<8xf32, affine_map<(i) -> (i mod 2)>>) {}

// -----

// expected-error @below {{argument 0 must lie in global memory}}
sarek.kernel @k(%a: memref<8xf32, #gpu.address_space<workgroup>>) {}

// -----

// expected-error @below {{max_depth must be at least 1}}
sarek.func @f() max_depth 0 {}

// -----

// expected-error @below {{only an intrinsic has native bodies; add 'intrinsic' and a convergence class}}
sarek.func @f() native {cuda = ""} {}

// -----

// expected-error @below {{the native body "cuda" must be text}}
sarek.func @f() intrinsic uniform native {cuda = 1} {}

// -----

// expected-error @below {{takes and returns only numbers, not 'memref<f32>'}}
sarek.func @f(%a: memref<f32>) intrinsic uniform native {cuda = ""} {}

// -----

// expected-error @below {{'f' can reach its end without returning a value}}
sarek.func @f(%c: i1) -> i1 {
  scf.if %c {
    sarek.return %c : i1
  }
}

// -----

// expected-error @below {{'f' can reach its end without returning a value}}
sarek.func @f() -> i1 {
  sarek.loop {
    sarek.break
  }
}

// -----

sarek.kernel @k() {}
sarek.func @f() {
  // expected-error @below {{'k' is a kernel and cannot be called}}
  sarek.call @k() : () -> ()
}

// -----

sarek.func @f() {
  // expected-error @below {{there is no function named 'g'}}
  sarek.call @g() : () -> ()
}

// -----

// expected-note @below {{the function is declared here}}
sarek.func private @g(i32)
sarek.func @f() {
  // expected-error @below {{in the call of 'g': expected 1 arguments, but got 0}}
  sarek.call @g() : () -> ()
}

// -----

// expected-note @below {{the function is declared here}}
sarek.func private @g() -> (i32, i32)
sarek.func @f() {
  // expected-error @below {{expected 2 results, but got 0}}
  sarek.call @g() : () -> ()
}

// -----

// expected-note @below {{the function is declared here}}
sarek.func private @g<T, U>()
sarek.func @f() {
  // expected-error @below {{expected 2 type arguments, but got 1}}
  sarek.call @g<f32>() : () -> ()
}

// -----

!T = !sarek.var<T>
// expected-note @below {{the function is declared here}}
sarek.func private @g<T: integer>(!T)
sarek.func @f(%x: f32) {
  // expected-error @below {{type parameter T is constrained to 'integer', but got 'f32'}}
  sarek.call @g(%x) : (f32) -> ()
}

// -----

!T = !sarek.var<T>
// expected-note @below {{the function is declared here}}
sarek.func private @g<T>(memref<?x!T>, !T)
sarek.func @f(%a: memref<?xf32>, %n: i32) {
  // expected-error @below {{argument 1 has type 'i32', but 'f32' is expected for '!sarek.var<T>'}}
  sarek.call @g(%a, %n) : (memref<?xf32>, i32) -> ()
}

// -----

// expected-note @below {{the function is declared here}}
sarek.func private @g() -> i32
sarek.func @f() {
  // expected-error @below {{result 0 has type 'f32', but 'i32' is expected}}
  %x = sarek.call @g() : () -> f32
}

// -----

// expected-note @below {{the function is declared here}}
sarek.func private @g<T>()
sarek.func @f() {
  // expected-error @below {{cannot infer type parameter T; name it, as in '<f32>'}}
  sarek.call @g() : () -> ()
}

// -----

// expected-error @below {{a constant must be a signless number, not 'ui32'}}
sarek.const private @c : ui32

// -----

// expected-error @below {{the value has type 'f64', but the constant has type 'f32'}}
sarek.const @c : f32 = 1.0 : f64

// -----

sarek.func @f() {
  // expected-error @below {{there is no constant named 'c'}}
  %c = sarek.get_const @c : f32
}

// -----

sarek.const @c : i32 = 1 : i32
sarek.func @f() {
  // expected-error @below {{'c' has type 'i32', not 'f32'}}
  %c = sarek.get_const @c : f32
}
