// A pipeline becomes a function that calls the C API, and its kernels become data.
// RUN: sarek-opt %s --sarek-lower-host | FileCheck %s --implicit-check-not=sarek.kernel --implicit-check-not=sarek.call
// RUN: sarek-opt %s --sarek-lower-host=keep-kernels | FileCheck %s --check-prefix=KEEP

// CHECK-DAG: llvm.mlir.global {{.*}}ML\EFR
// CHECK-DAG: func.func @run(%{{.*}}: i32)
// CHECK-DAG: llvm.call @sarek
// CHECK-DAG: call @run(
// KEEP: sarek.kernel @show
// EXAMPLE: --sarek-lower-host
// EXAMPLE-LINES: func\.func|call @|cf\.assert|^}
sarek.kernel @show(%n: i32) block [1, 1, 1] {
  sarek.printf "%d\n", %n : i32
}
sarek.pipeline @run(%n: i32) {
  sarek.launch @show grid [1] (%n) : i32
}
func.func @main(%n: i32) {
  sarek.call @run(%n) : (i32) -> ()
  return
}
// END EXAMPLE
