// RUN: sarek-opt %s --sarek-tail-recursion-to-loop --sarek-bound-recursion --canonicalize | FileCheck %s

// Both arguments are assigned at once.
// CHECK-LABEL: sarek.func @gcd
// CHECK: scf.while (%[[A:.*]] = %arg0, %[[B:.*]] = %arg1)
// CHECK: arith.remui %[[A]], %[[B]]
// CHECK-NOT: sarek.call
// EXAMPLE: --sarek-tail-recursion-to-loop --canonicalize
sarek.func @gcd(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %done = arith.cmpi eq, %b, %zero : i32
  %result = scf.if %done -> i32 {
    scf.yield %a : i32
  } else {
    %rest = arith.remui %a, %b : i32
    %next = sarek.call @gcd(%b, %rest) : (i32, i32) -> i32
    scf.yield %next : i32
  }
  sarek.return %result : i32
}
// END EXAMPLE

// CHECK-LABEL: sarek.func private @"ping<cycle>"
// CHECK: scf.while
// CHECK-NOT: sarek.call
// CHECK-LABEL: sarek.func @ping
// CHECK: sarek.call @"ping<cycle>"
sarek.func @ping(%stop: i1) {
  scf.if %stop {
    sarek.return
  }
  sarek.call @pong(%stop) : (i1) -> ()
}

// CHECK-LABEL: sarek.func @pong
// CHECK: sarek.call @"ping<cycle>"
sarek.func @pong(%stop: i1) {
  sarek.barrier
  sarek.call @ping(%stop) : (i1) -> ()
}

// The depth sizes the stack, and the code stands once.
// CHECK-LABEL: sarek.func @triangle
// CHECK: memref<1000xi32>
// CHECK: sarek.check depth
// CHECK-NOT: sarek.check
// CHECK-NOT: sarek.call
// EXAMPLE: --sarek-structure-exits --canonicalize --sarek-bound-recursion --canonicalize
sarek.func @triangle(%n: i32) -> i32 max_depth 1000 {
  %one = arith.constant 1 : i32
  %small = arith.cmpi sle, %n, %one : i32
  scf.if %small {
    sarek.return %n : i32
  }
  %less = arith.subi %n, %one : i32
  %rest = sarek.call @triangle(%less) : (i32) -> i32
  %sum = arith.addi %rest, %n : i32
  sarek.return %sum : i32
}
// END EXAMPLE
