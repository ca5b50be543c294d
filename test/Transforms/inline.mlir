// RUN: sarek-opt %s --split-input-file --sarek-inline --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=sarek.func --implicit-check-not=sarek.call \
// RUN:     --implicit-check-not=sarek.const --implicit-check-not=memref.global

// CHECK-LABEL: @weigh
// CHECK-NEXT: %[[GRAVITY:.*]] = arith.constant 9.8
// CHECK-NEXT: %[[WEIGHT:.*]] = arith.mulf %arg1, %[[GRAVITY]]
// CHECK-NEXT: memref.store %[[WEIGHT]]
// EXAMPLE: --sarek-inline
sarek.const @gravity : f32 = 9.81 : f32
sarek.func private @weight(%mass: f32) -> f32 {
  %gravity = sarek.get_const @gravity : f32
  %weight = arith.mulf %mass, %gravity : f32
  sarek.return %weight : f32
}
sarek.kernel @weigh(%out: memref<f32>, %mass: f32) {
  %weight = sarek.call @weight(%mass) : (f32) -> f32
  memref.store %weight, %out[] : memref<f32>
}
// END EXAMPLE

// -----

// CHECK-LABEL: @table_and_intrinsic
// CHECK-NEXT: sarek.table dense<[2, 3]>
// CHECK-NEXT: sarek.native {{.*}}"same"(%arg0)
// CHECK-NEXT: sarek.yield %arg0
memref.global "private" constant @primes : memref<2xi32> = dense<[2, 3]>
sarek.func private @same(%x: i32) -> i32 intrinsic uniform native {cuda = "mov.b32 $0, $1;"} {
  sarek.return %x : i32
}
sarek.kernel @table_and_intrinsic(%x: i32) {
  %primes = memref.get_global @primes : memref<2xi32>
  %y = sarek.call @same(%x) : (i32) -> i32
}

// -----

sarek.func private @early(%c: i1) {
  scf.if %c {
    sarek.return
  }
  sarek.return
}
sarek.kernel @too_soon(%c: i1) {
  // expected-error @+1 {{cannot inline 'early' before its generics, recursion and exits are lowered}}
  sarek.call @early(%c) : (i1) -> ()
}

// -----

// expected-remark @+1 {{kernel 'generic' is left out: it has no type arguments}}
sarek.kernel @generic<T>(%x: !sarek.var<T>) {
}
