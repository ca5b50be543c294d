// Host functions pass every kind of value, and hear of faults.
// RUN: sarek-opt %s --sarek-lower-host | mlir-opt --convert-to-llvm --reconcile-unrealized-casts -o %t
// DEFINE: %{run} = env SAREK_DEVICE=cpu mlir-runner %t --entry-point-result=void --shared-libs=%build/lib/libsarek.so
// RUN: not --crash %{run} 2>&1 | FileCheck %s

// CHECK: 1 200 -3 0.5 -2.25 1.5 2.5 1e+300 -0.1 7 0
// CHECK: calls.mlir:[[#@LINE + 18]]:{{.*}} assertion failed: wanted

func.func private @length(%a: memref<?xi16>) -> index {
  %t = sarek.thread_id x
  %n = memref.dim %a, %t : memref<?xi16>
  return %n : index
}

sarek.kernel @show(%ok: i1, %byte: i8 {sarek.unsigned}, %long: i64, %half: f16, %real: f64,
                   %pair: complex<f32>, %wide: complex<f64>, %n: index, %empty: memref<?xi16>) block [1, 1, 1] {
  %re = complex.re %pair : complex<f32>
  %im = complex.im %pair : complex<f32>
  %wideRe = complex.re %wide : complex<f64>
  %wideIm = complex.im %wide : complex<f64>
  %length = func.call @length(%empty) : (memref<?xi16>) -> index
  sarek.printf "%d %u %d %g %g %g %g %g %g %d %d\n", %ok, %byte, %long, %half, %real, %re, %im, %wideRe, %wideIm, %n, %length
      : i1, i8, i64, f16, f64, f32, f32, f64, f64, index, index

  sarek.assert %ok, "wanted"
}

sarek.pipeline @all(%ok: i1, %byte: i8 {sarek.unsigned}, %long: i64, %half: f16, %real: f64,
                    %pair: complex<f32>, %wide: complex<f64>, %n: index, %empty: memref<?xi16>) {
  sarek.launch @show grid [1] (%ok, %byte, %long, %half, %real, %pair, %wide, %n, %empty)
      : i1, i8, i64, f16, f64, complex<f32>, complex<f64>, index, memref<?xi16>
}

func.func private @try(%ok: i1) {
  %byte = arith.constant 200 : i8
  %long = arith.constant -3 : i64
  %half = arith.constant 0.5 : f16
  %real = arith.constant -2.25 : f64
  %pair = complex.constant [1.5 : f32, 2.5 : f32] : complex<f32>
  %wide = complex.constant [1.0e300, -0.1] : complex<f64>
  %n = arith.constant 7 : index
  %zero = arith.constant 0 : index
  %empty = memref.alloca(%zero) : memref<?xi16>
  sarek.call @all(%ok, %byte, %long, %half, %real, %pair, %wide, %n, %empty)
      : (i1, i8, i64, f16, f64, complex<f32>, complex<f64>, index, memref<?xi16>) -> ()
  return
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  call @try(%true) : (i1) -> ()
  call @try(%false) : (i1) -> ()
  return
}
