// Arithmetic on types that do not allow it.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics

sarek.func @f(%n: i32) {
  // expected-error @below {{declares 'ui64', but works on 'i32'}}
  %m = "sarek.unary"(%n) <{kind = 0 : i32, type = ui64}> : (i32) -> i32
}

// -----

sarek.func @f<T>(%x: !sarek.var<T>) {
  // expected-error @below {{needs a type that meets the constraint 'number', not '!sarek.var<T>'}}
  // expected-note @below {{declare the type parameter as 'T: number'}}
  %y = sarek.binary add %x, %x : !sarek.var<T>
}

// -----

sarek.func @f<T: number>(%x: !sarek.var<T>) {
  // expected-error @below {{needs a type that meets the constraint 'float'}}
  // expected-note @below {{declare the type parameter as 'T: float'}}
  %y = sarek.math sin %x : !sarek.var<T>
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @below {{the constraint 'integer', not 'f32'}}
  %y = sarek.binary shl %x, %x : f32
}

// -----

sarek.func @f(%x: f64) {
  // expected-error @below {{the constraint 'integer', not 'f64'}}
  %y = sarek.unary popcount %x : f64
}

// -----

sarek.func @f() {
  // expected-error @below {{the constraint 'number', not 'i1'}}
  %c = sarek.literal 1 as i1
}

// -----

sarek.func @f(%z: complex<f32>) {
  // expected-error @below {{the constraint 'number', not 'complex<f32>'}}
  %c = sarek.compare lt %z, %z : complex<f32>
}

// -----

sarek.func @f(%z: complex<f32>) {
  // expected-error @below {{the constraint 'number', not 'complex<f32>'}}
  %x = sarek.cast %z : complex<f32> to f32
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @below {{the constraint 'number', not 'i7'}}
  %n = sarek.cast %x : f32 to i7
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @below {{expected a math function}}
  %y = sarek.math zeta %x : f32
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @below {{needs a result}}
  "sarek.math"(%x) <{function = 0 : i32}> : (f32) -> ()
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @below {{needs the signature '(f32) -> f32'}}
  %y = "sarek.math"(%x, %x) <{function = 0 : i32}> : (f32, f32) -> f32
}
