// Round trips of generic arithmetic and math functions.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

!T = !sarek.var<T>

// CHECK-LABEL: sarek.func @generic
// CHECK-SAME: (%[[A:.*]]: !sarek.var<T>, %[[N:.*]]: i32)
sarek.func @generic<T: float>(%a: !T, %n: i32) {
  // CHECK-NEXT: sarek.literal -2 as !sarek.var<T>
  // CHECK-NEXT: sarek.literal 2.5 as ui8
  // CHECK-NEXT: sarek.binary pow %[[A]], %[[A]] : !sarek.var<T>
  // CHECK-NEXT: sarek.binary mul_hi %[[N]], %[[N]] : ui32
  // CHECK-NEXT: sarek.unary abs %[[A]] : !sarek.var<T>
  // CHECK-NEXT: sarek.unary clz %[[N]] : i32
  // CHECK-NEXT: sarek.compare le %[[N]], %[[N]] : ui32
  // CHECK-NEXT: sarek.cast %[[N]] : ui32 to !sarek.var<T>
  // CHECK-NEXT: sarek.cast %[[A]] : !sarek.var<T> to i1
  %0 = sarek.literal -2 as !T
  %1 = sarek.literal 2.5 as ui8
  %2 = sarek.binary pow %a, %a : !T
  %3 = sarek.binary mul_hi %n, %n : ui32
  %4 = sarek.unary abs %a : !T
  %5 = sarek.unary clz %n : i32
  %6 = sarek.compare le %n, %n : ui32
  %7 = sarek.cast %n : ui32 to !T
  %8 = sarek.cast %a : !T to i1
}

// CHECK-LABEL: sarek.func @math
// CHECK-SAME: (%[[X:.*]]: f32, %[[N:.*]]: i32)
sarek.func @math(%x: f32, %n: i32) {
  // CHECK-NEXT: sarek.math sin %[[X]] : f32
  // CHECK-NEXT: sarek.math hypot %[[X]], %[[X]] fastmath<afn> : f32
  // CHECK-NEXT: sarek.math fma %[[X]], %[[X]], %[[X]] : f32
  // CHECK-NEXT: sarek.math ldexp %[[X]], %[[N]] : f32
  // CHECK-NEXT: :2 = sarek.math frexp %[[X]] : f32
  %0 = sarek.math sin %x : f32
  %1 = sarek.math hypot %x, %x fastmath<afn> : f32
  %2 = sarek.math fma %x, %x, %x : f32
  %3 = sarek.math ldexp %x, %n : f32
  %4:2 = sarek.math frexp %x : f32
}
