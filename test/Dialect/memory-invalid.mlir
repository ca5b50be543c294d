// Malformed arrays, atomics and accesses of core form.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics

sarek.func @f() {
  // expected-error @below {{cannot hold 'vector<2xf32>'}}
  %a = sarek.local : memref<4xvector<2xf32>>
}

// -----

sarek.func @f() {
  // expected-error @below {{needs the identity layout}}
  %a = sarek.shared : memref<4xf32, strided<[2]>, #gpu.address_space<workgroup>>
}

// -----

sarek.func @f() {
  // expected-error @below {{needs the memory space #gpu.address_space<workgroup>}}
  %a = sarek.shared : memref<4xf32>
}

// -----

sarek.func @f() {
  // expected-error @below {{needs one operand for each dynamic size}}
  %a = sarek.shared : memref<?xf32, #gpu.address_space<workgroup>>
}

// -----

sarek.func @f() {
  // expected-error @below {{cannot lie in shared memory; use 'sarek.shared'}}
  %a = sarek.local : memref<4xf32, #gpu.address_space<workgroup>>
}

// -----

sarek.func @f(%a: memref<i32>, %n: i32) {
  // expected-error @below {{expected an atomic operation}}
  %old = sarek.atomic mul %a[], %n : memref<i32>
}

// -----

sarek.func @f(%a: memref<?x?xi32>, %i: index) {
  // expected-error @below {{needs 2 indices, but has 1}}
  %old = sarek.atomic load %a[%i] : memref<?x?xi32>
}

// -----

sarek.func @f(%a: memref<i32>, %n: i32) {
  // expected-error @below {{of kind 'cas' takes 2 values, but has 1}}
  %old = sarek.atomic cas %a[], %n : memref<i32>
}

// -----

sarek.func @f(%a: memref<i32>, %n: i32) {
  // expected-error @below {{has a result unless it is a store}}
  "sarek.atomic"(%a, %n) <{kind = 0 : i32, operandSegmentSizes = array<i32: 1, 0, 1>}>
      : (memref<i32>, i32) -> ()
}

// -----

sarek.func @f(%a: memref<i32>, %x: f32) {
  // expected-error @below {{needs values of type 'i32'}}
  %old = "sarek.atomic"(%a, %x) <{kind = 0 : i32, operandSegmentSizes = array<i32: 1, 0, 1>}>
      : (memref<i32>, f32) -> i32
}

// -----

sarek.func @f(%a: memref<f32>, %x: f32) {
  // expected-error @below {{of kind 'xor' needs integers of 32 or 64 bits, not 'f32'}}
  %old = sarek.atomic xor %a[], %x : memref<f32>
}

// -----

sarek.func @f(%a: memref<i16>, %n: i16) {
  // expected-error @below {{of kind 'add' needs integers or floats of 32 or 64 bits, not 'i16'}}
  %old = sarek.atomic add %a[], %n : memref<i16>
}

// -----

sarek.func @f(%a: memref<?xi32>, %i: i64) {
  // expected-error @below {{cannot access 'memref<?xi32>' as 'f32'}}
  %x = sarek.load %a[%i : i64] : memref<?xi32> -> f32
}

// -----

sarek.func @f(%a: memref<?xf32>, %is: vector<4xi64>, %x: f32) {
  // expected-error @below {{needs as many indices and mask bits as values}}
  sarek.store %x, %a[%is : vector<4xi64>] : f32 -> memref<?xf32>
}

// -----

sarek.func @f() {
  // expected-error @below {{needs dense values of its result's shape and type}}
  %t = sarek.table dense<[1, 2]> : tensor<2xi32> as memref<3xi32>
}
