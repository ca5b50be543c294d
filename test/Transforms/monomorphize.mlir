// RUN: sarek-opt %s --sarek-monomorphize | FileCheck %s --implicit-check-not=sarek.var

// CHECK-DAG: sarek.binary div %{{.*}} : ui32
// CHECK-DAG: sarek.binary div %{{.*}} : f32
// CHECK-DAG: sarek.call @"halve<ui32>"
// CHECK-DAG: sarek.call @"halve<f32>"
sarek.func private @halve<T: number>(%x: !sarek.var<T>) -> !sarek.var<T> {
  %two = sarek.literal 2 as !sarek.var<T>
  %half = sarek.binary div %x, %two : !sarek.var<T>
  sarek.return %half : !sarek.var<T>
}

sarek.func private @outer<U: number>(%x: !sarek.var<U>) -> !sarek.var<U> {
  %half = sarek.call @halve(%x) : (!sarek.var<U>) -> !sarek.var<U>
  sarek.return %half : !sarek.var<U>
}

// CHECK-LABEL: sarek.kernel @uses
// CHECK: sarek.call @"outer<ui32>"
// CHECK: sarek.call @"outer<f32>"
// CHECK: sarek.call @"outer<f32>"
sarek.kernel @uses(%i: i32, %x: f32) {
  %a = sarek.call @outer<ui32>(%i) : (i32) -> i32
  %b = sarek.call @outer(%x) : (f32) -> f32
  %c = sarek.call @outer(%b) : (f32) -> f32
}

// An inferred integer is signed, and gets a copy of its own.
// CHECK-LABEL: sarek.kernel @signs
// CHECK-NEXT: sarek.call @"least<i32>"
// CHECK-NEXT: sarek.call @"least<ui32>"
// EXAMPLE: --sarek-monomorphize
sarek.func private @least<T: number>(%x: !sarek.var<T>, %y: !sarek.var<T>) -> !sarek.var<T> {
  %least = sarek.binary min %x, %y : !sarek.var<T>
  sarek.return %least : !sarek.var<T>
}
sarek.kernel @signs(%i: i32, %j: i32) {
  %signed = sarek.call @least(%i, %j) : (i32, i32) -> i32
  %unsigned = sarek.call @least<ui32>(%i, %j) : (i32, i32) -> i32
}
// END EXAMPLE
