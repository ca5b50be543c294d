// RUN: sarek-opt --sarek-lower-to-spirv=block=64 %s | FileCheck %s

// A loop's result is its first value if it makes no trip.
// CHECK-LABEL: spirv.func @zero_trips
// CHECK:       %[[SEVEN:.*]] = spirv.Constant 7 : i32
// CHECK:       spirv.Store "Function" %[[SUM:.*]], %[[SEVEN]]
// CHECK:       spirv.mlir.loop
// CHECK:       spirv.mlir.merge
// CHECK:       spirv.Load "Function" %[[SUM]]
sarek.kernel @zero_trips(%out: memref<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %sum = scf.for %i = %zero to %n step %one iter_args(%s = %seven) -> i32 : i32 {
    %next = arith.addi %s, %i : i32
    scf.yield %next : i32
  }
  memref.store %sum, %out[] : memref<i32>
  sarek.return
}

func.func @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// CHECK-LABEL: spirv.func @inlines
// CHECK-NOT:   spirv.FunctionCall
// CHECK:       spirv.IMul %[[X:.*]], %[[X]] : i32
// CHECK-NOT:   spirv.FunctionCall
// CHECK:       spirv.Return
sarek.kernel @inlines(%out: memref<i32>, %x: i32) {
  %y = func.call @square(%x) : (i32) -> i32
  memref.store %y, %out[] : memref<i32>
  sarek.return
}
