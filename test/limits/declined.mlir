// An optional optimization gives way to the op budget.
// RUN: sarek-opt %s --sarek-lower-to-core --sarek-normalize-loops -verify-diagnostics \
// RUN:   | FileCheck %s

// Each math function counts as the ops that it may become. So the budget has
// room for unrolling the first loop, but not the second as well.
// CHECK-COUNT-3075: sarek.math
// CHECK: scf.for
// CHECK-COUNT-3: sarek.math
// CHECK-NOT: sarek.math
sarek.kernel @k(%out: memref<f64>, %x: f64, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %y = scf.for %i = %zero to %n step %one iter_args(%a = %x) -> f64 {
    %b = math.powf %a, %x : f64
    %c = math.powf %b, %x : f64
    %d = math.powf %c, %x : f64
    scf.yield %d : f64
  } {sarek.unroll = 1024}
  // expected-remark @+1 {{the loop is not unrolled: the kernel would be too near the limit of 4000000 ops}}
  %z = scf.for %i = %zero to %n step %one iter_args(%a = %y) -> f64 {
    %b = math.powf %a, %x : f64
    %c = math.powf %b, %x : f64
    %d = math.powf %c, %x : f64
    scf.yield %d : f64
  } {sarek.unroll = 1024}
  memref.store %z, %out[] : memref<f64>
}
