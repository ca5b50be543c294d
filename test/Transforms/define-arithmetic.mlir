// RUN: sarek-opt %s --sarek-flatten --sarek-define-arithmetic | FileCheck %s --implicit-check-not=sarek.check
// RUN: sarek-opt %s --sarek-flatten --sarek-define-arithmetic=checked | FileCheck %s --check-prefix=CHECKED

// CHECK-LABEL: @shift_and_divide
// CHECK: %[[COUNT:.*]] = arith.andi %arg2, %c31_i32
// CHECK: arith.shli %arg1, %[[COUNT]] : i32
// CHECK: %[[ZERO:.*]] = arith.cmpi eq, %arg2, %c0_i32
// CHECK: %[[DIVISOR:.*]] = arith.select %[[ZERO]], %c1_i32{{.*}}, %arg2
// CHECK: arith.divui %{{.*}}, %[[DIVISOR]]
// CHECKED-LABEL: @shift_and_divide
// CHECKED: sarek.check division
// CHECKED: arith.divui
// EXAMPLE: --sarek-flatten --sarek-define-arithmetic
sarek.kernel @shift_and_divide(%out: memref<i32>, %a: i32, %b: i32) {
  %shifted = arith.shli %a, %b overflow<nsw> : i32
  %quotient = arith.divui %shifted, %b : i32
  memref.store %quotient, %out[] : memref<i32>
}
// END EXAMPLE

// The lowest number divided by -1 overflows.
// CHECK-LABEL: @signed
// CHECK-DAG: arith.cmpi eq, %arg1, %c-128_i8
// CHECK-DAG: arith.cmpi eq, %arg2, %c-1_i8
// CHECK: %[[DIVISOR:.*]] = arith.select
// CHECK: arith.remsi %arg1, %[[DIVISOR]]
sarek.kernel @signed(%out: memref<i8>, %a: i8, %b: i8) {
  %rest = arith.remsi %a, %b : i8
  memref.store %rest, %out[] : memref<i8>
}

// A constant other than 0 and -1 is a safe divisor as it is.
// CHECK-LABEL: @by_three
// CHECK-NOT: arith.select
// CHECK: arith.divsi %arg1, %c3_i32
// CHECKED-LABEL: @by_three
// CHECKED-NOT: sarek.check
sarek.kernel @by_three(%out: memref<i32>, %a: i32) {
  %three = arith.constant 3 : i32
  %quotient = arith.divsi %a, %three : i32
  memref.store %quotient, %out[] : memref<i32>
}

// CHECK-LABEL: @saturate
// CHECK: %[[ABOVE:.*]] = arith.cmpf oge, %arg1
// CHECK: %[[CONVERTED:.*]] = arith.fptosi
// CHECK: arith.select %[[ABOVE]], %c127_i8, %[[CONVERTED]]
sarek.kernel @saturate(%out: memref<i8>, %x: f32) {
  %small = arith.fptosi %x : f32 to i8
  memref.store %small, %out[] : memref<i8>
}

// CHECK-LABEL: @maximum
// CHECK-COUNT-2: arith.cmpf uno
// CHECK: arith.maxnumf
sarek.kernel @maximum(%out: memref<f32>, %x: f32, %y: f32) {
  %larger = arith.maxnumf %x, %y : f32
  memref.store %larger, %out[] : memref<f32>
}
