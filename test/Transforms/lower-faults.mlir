// RUN: sarek-opt %s --sarek-lower-to-core=checked --sarek-specialize --sarek-lower-faults --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=sarek.check --implicit-check-not=sarek.printf
// RUN: sarek-opt %s --sarek-lower-to-core=checked --sarek-specialize --sarek-lower-faults=branches --canonicalize \
// RUN:   | FileCheck %s --check-prefix=CPU

// A thread that faults skips the store, and claims the log.
// CHECK-LABEL: @guarded
// CHECK-SAME: %[[LOG:[a-z0-9]*]]: memref<?xi32> {sarek.slot = #sarek.slot<log
// CHECK: scf.if
// CHECK-NEXT: sarek.store %arg1, %arg0
// CHECK: sarek.atomic cas %[[LOG]]
// EXAMPLE: --sarek-lower-to-core --sarek-lower-faults --canonicalize
// EXAMPLE-LINES: ^(?! {6})
sarek.kernel @guarded(%out: memref<f32>, %x: f32, %ok: i1) block [64, 1, 1] {
  sarek.assert %ok, "x is out of range"
  memref.store %x, %out[] : memref<f32>
}
// END EXAMPLE

// The thread records its fault before the barrier, which stays the only one.
// CHECK-LABEL: @together
// CHECK-NOT: sarek.{{shared|barrier}}
// CHECK: sarek.atomic cas
// CHECK: sarek.barrier
// CHECK-NEXT: sarek.likely
// CHECK-NEXT: scf.if
// CHECK-NEXT: sarek.store %arg1, %arg0
// CHECK-NOT: sarek.barrier
sarek.kernel @together(%out: memref<f32>, %x: f32, %n: i32) block [64, 1, 1] {
  %t = sarek.thread_id x : i32
  %ok = arith.cmpi slt, %t, %n : i32
  sarek.assert %ok, "too many threads"
  sarek.barrier
  memref.store %x, %out[] : memref<f32>
}

// A check of data leaves the loop its counter.
// CHECK-LABEL: @gathers
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NEXT: sarek.load %arg1
// CPU-LABEL: @gathers
// CPU: scf.for
// CPU: %[[USUAL:.*]] = sarek.likely
// CPU: scf.if %[[USUAL]]
// CPU-NEXT: sarek.load %arg1
sarek.kernel @gathers(%out: memref<i64>, %links: memref<?xi64>, %n: index) block [64, 1, 1] {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %first = memref.load %out[] : memref<i64>
  %last = scf.for %k = %zero to %n step %one iter_args(%link = %first) -> i64 {
    %at = arith.index_cast %link : i64 to index
    %next = memref.load %links[%at] : memref<?xi64>
    scf.yield %next : i64
  }
  memref.store %last, %out[] : memref<i64>
}

// A loop whose exit depends on data watches the log across its own barrier.
// CHECK-LABEL: @waits
// CHECK: scf.while
// CHECK: sarek.barrier
// CHECK-NOT: sarek.barrier
// CHECK: sarek.atomic load
// CHECK-NOT: sarek.barrier
sarek.kernel @waits(%flags: memref<?xi1>, %at: index) block [64, 1, 1] {
  scf.while : () -> () {
    sarek.barrier
    %more = memref.load %flags[%at] : memref<?xi1>
    scf.condition(%more)
  } do {
    scf.yield
  }
}

// CHECK-LABEL: @prints
// CHECK: sarek.atomic add
sarek.kernel @prints(%n: i32) block [64, 1, 1] {
  sarek.printf "%d\n", %n : i32
}

// A kernel that neither faults nor prints gets no log.
// CHECK-LABEL: @quiet() block
sarek.kernel @quiet() block [64, 1, 1] {
  sarek.barrier
}
