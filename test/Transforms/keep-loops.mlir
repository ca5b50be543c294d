// RUN: sarek-opt %s --sarek-flatten --sarek-keep-loops --canonicalize | FileCheck %s

// CHECK-LABEL: @waits
// CHECK: scf.while
// CHECK: sarek.fence block{{$}}
// EXAMPLE: --sarek-flatten --sarek-keep-loops --canonicalize
sarek.kernel @waits(%done: memref<i1>, %busy: memref<i1>) {
  scf.while : () -> () {
    %more = memref.load %busy[] : memref<i1>
    scf.condition(%more)
  } do {
    scf.yield
  }
  %true = arith.constant true
  memref.store %true, %done[] : memref<i1>
}
// END EXAMPLE

// A use of its result keeps a loop already.
// CHECK-LABEL: @counts
// CHECK-NOT: sarek.fence
sarek.kernel @counts(%out: memref<index>, %busy: memref<?xi1>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = scf.while (%at = %zero) : (index) -> index {
    %more = memref.load %busy[%at] : memref<?xi1>
    scf.condition(%more) %at : index
  } do {
  ^next(%at: index):
    %after = arith.addi %at, %one : index
    scf.yield %after : index
  }
  memref.store %count, %out[] : memref<index>
}
