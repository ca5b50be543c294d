// Malformed types and attributes.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{an aggregate needs at least one member}}
!bad = !sarek.record<Empty>

// -----

// expected-error @below {{a member must be a number, an aggregate or a type variable, not 'memref<?xf32>'}}
!bad = !sarek.tuple<i32, memref<?xf32>>

// -----

// expected-error @below {{a member must be a number, an aggregate or a type variable, not 'i7'}}
!bad = !sarek.tuple<i7>

// -----

// expected-error @below {{a member must be a number}}
!bad = !sarek.record<Point, x>

// -----

// expected-error @below {{not 'complex<f16>'}}
!bad = !sarek.variant<Shape, box: complex<f16>>

// -----

// expected-error @below {{an aggregate may hold at most}}
!bad = !sarek.array<4611686018427387904 x f64>

// -----

// expected-error @below {{the name "x" is used twice}}
!bad = !sarek.record<Point, x: f32, x: f32>

// -----

// expected-error @below {{the name "empty" is used twice}}
!bad = !sarek.variant<Shape, empty, empty>

// -----

// expected-error @below {{a variant needs at least one case}}
!bad = !sarek.variant<Shape>

// -----

// expected-error @below {{expected one size, as in '<4 x f32>'}}
!bad = !sarek.array<2 x 3 x f32>

// -----

// expected-error @below {{an array needs at least one element}}
!bad = !sarek.array<0 x f32>

// -----

sarek.func @f() {
  // expected-error @below {{unknown attribute "sarek.fast"}}
  sarek.barrier {sarek.fast}
}

// -----

// expected-error @below {{the attribute "sarek.grid" needs three positive sizes}}
sarek.kernel @k() attributes {sarek.grid = array<i32: 4, 0, 1>} {}

// -----

// expected-error @below {{the attribute "sarek.plan" needs a string}}
sarek.kernel @k() attributes {sarek.plan = 4} {}

// -----

sarek.func @f() {
  // expected-error @below {{only an 'scf.for' can be unrolled}}
  sarek.loop {
  } {sarek.unroll = 2}
}

// -----

sarek.func @f(%n: index) {
  // expected-error @below {{the unroll factor must be an integer from 1 to 1024}}
  scf.for %i = %n to %n step %n {
  } {sarek.unroll = 0}
}

// -----

sarek.func @f(%n: index) {
  // expected-error @below {{the unroll factor must be an integer from 1 to 1024}}
  scf.for %i = %n to %n step %n {
  } {sarek.unroll = 1025}
}

// -----

sarek.func @f(%n: index) {
  // expected-error @below {{the unroll factor must be an integer from 1 to 1024}}
  scf.for %i = %n to %n step %n {
  } {sarek.unroll = "all"}
}

// -----

// expected-error @below {{argument 0 is marked unsigned, but has type 'f32'}}
sarek.kernel @k(%x: f32 {sarek.unsigned}) {}

// -----

// expected-error @below {{argument 1 has an unknown or malformed attribute "sarek.slot"}}
sarek.kernel @k(%x: f32, %y: f32 {sarek.slot = 1}) {}
