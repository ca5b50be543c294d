// Round trips of kernels, functions, calls and constants.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

!T = !sarek.var<T>

// CHECK: sarek.const @gravity : f32 = 2.500000e+00 : f32
sarek.const @gravity : f32 = 2.5 : f32
// CHECK: sarek.const private @elsewhere : i64{{$}}
sarek.const private @elsewhere : i64

// CHECK: sarek.kernel @empty() {
// CHECK-NEXT: }
sarek.kernel @empty() {}

// CHECK: sarek.kernel @clauses<T: number>(%{{.*}}: memref<?x!sarek.var<T>, strided<[?], offset: ?>>)
// CHECK-SAME: block [8, 4, 2] warp_size 32 attributes {note = "kept"} {
sarek.kernel @clauses<T: number>(%a: memref<?x!T, strided<[?], offset: ?>>)
    block [8, 4, 2] warp_size 32 attributes {note = "kept"} {
  // CHECK-NEXT: sarek.return{{$}}
  sarek.return
}

// CHECK: sarek.func private @declared<T: any, N: number, I: integer, F: float>(!sarek.var<T>) -> (i32, f32){{$}}
sarek.func private @declared<T, N: number, I: integer, F: float>(!T) -> (i32, f32)

// CHECK: sarek.func @deep<T: integer>(%[[X:.*]]: !sarek.var<T>) -> !sarek.var<T> max_depth 8 {
sarek.func @deep<T: integer>(%x: !T) -> !T max_depth 8 {
  // CHECK-NEXT: %[[Y:.*]] = sarek.call @deep(%[[X]]) : (!sarek.var<T>) -> !sarek.var<T>
  %y = sarek.call @deep(%x) : (!T) -> !T
  // CHECK-NEXT: sarek.return %[[Y]] : !sarek.var<T>
  sarek.return %y : !T
}

// CHECK: sarek.func @reverse({{.*}}) -> i32 intrinsic uniform native {cuda = "brev.b32 $0, $1;"} {
sarek.func @reverse(%x: i32) -> i32 intrinsic uniform native {cuda = "brev.b32 $0, $1;"} {
  sarek.return %x : i32
}
// CHECK: sarek.func @wait() intrinsic synchronizing {
sarek.func @wait() intrinsic synchronizing {}
// CHECK: sarek.func @noise() intrinsic divergent {
sarek.func @noise() intrinsic divergent {}

func.func private @plain(f32)

// CHECK-LABEL: sarek.kernel @calls
sarek.kernel @calls(%n: i32) {
  // CHECK-NEXT: sarek.call @deep<ui32>(%{{.*}}) : (i32) -> i32
  %a = sarek.call @deep<ui32>(%n) : (i32) -> i32
  // CHECK-NEXT: %[[G:.*]] = sarek.get_const @gravity : f32
  %g = sarek.get_const @gravity : f32
  // CHECK-NEXT: sarek.call @plain(%[[G]]) : (f32) -> ()
  sarek.call @plain(%g) : (f32) -> ()
}
