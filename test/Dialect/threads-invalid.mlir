// Values that threads cannot exchange or combine.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics

sarek.func @f() {
  // expected-error @below {{must be index or 32-bit signless integer}}
  %t = sarek.thread_id x : i64
}

// -----

sarek.func @f(%a: memref<f32>) {
  // expected-error @below {{needs a number, not 'memref<f32>'}}
  %b = sarek.assume_uniform %a : memref<f32>
}

// -----

sarek.func @f(%z: complex<f32>, %n: i32) {
  // expected-error @below {{needs a number, not 'complex<f32>'}}
  %w = sarek.shuffle up %z, %n : complex<f32>
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @below {{cannot apply 'xor' to 'f32'}}
  %y = sarek.block_reduce xor %x : f32
}

// -----

sarek.func @f(%c: i1) {
  // expected-error @below {{cannot apply 'add' to 'i1'}}
  %n = sarek.block_scan add %c : i1
}

// -----

sarek.func @f<T: number>(%x: !sarek.var<T>) {
  // expected-error @below {{cannot apply 'umin' to '!sarek.var<T>'}}
  %y = sarek.warp_reduce umin %x : !sarek.var<T>
}
