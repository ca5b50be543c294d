// RUN: sarek-opt %s --sarek-lower-to-core --sarek-fold-ranges --cse --sarek-forward-accesses \
// RUN:   --sarek-drop-barriers --sarek-keep-own-cells --sarek-combine-accesses | FileCheck %s

!shared = memref<256xi32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @unchanged
// CHECK-NOT: sarek.store
sarek.kernel @unchanged(%out: memref<?xi32>) block [64, 1, 1] {
  %s = sarek.shared : !shared
  %t = sarek.thread_id x
  %v = memref.load %s[%t] : !shared
  memref.store %v, %s[%t] : !shared
}

// The store in between may have hit the same element.
// CHECK-LABEL: @restored
// CHECK-COUNT-2: sarek.store
sarek.kernel @restored(%i: index, %x: i32) block [1, 1, 1] {
  %s = sarek.shared : !shared
  %zero = arith.constant 0 : index
  %v = memref.load %s[%zero] : !shared
  memref.store %x, %s[%i] : !shared
  memref.store %v, %s[%zero] : !shared
}

// CHECK-LABEL: @unguarded
// CHECK-NOT: scf.if
// CHECK: arith.select
// EXAMPLE: --sarek-lower-to-core --sarek-forward-accesses
sarek.kernel @unguarded(%x: i32) block [64, 1, 1] {
  %s = sarek.shared : !shared
  %t = sarek.thread_id x
  %v = memref.load %s[%t] : !shared
  %less = arith.cmpi slt, %x, %v : i32
  scf.if %less {
    memref.store %x, %s[%t] : !shared
  }
}
// END EXAMPLE

// Only the second of three barriers stands between a write and a read of it.
// CHECK-LABEL: @barriers
// CHECK-NOT: sarek.barrier
// CHECK: sarek.store
// CHECK: sarek.barrier
// CHECK-NOT: sarek.barrier
// EXAMPLE: --sarek-lower-to-core --sarek-drop-barriers
sarek.kernel @barriers(%out: memref<?xi32>, %x: i32, %i: index) block [64, 1, 1] {
  %s = sarek.shared : !shared
  %t = sarek.thread_id x
  sarek.barrier
  memref.store %x, %s[%t] : !shared
  sarek.barrier
  %v = memref.load %s[%i] : !shared
  sarek.barrier
  memref.store %v, %out[%t] : memref<?xi32>
}
// END EXAMPLE

// CHECK-LABEL: @own
// CHECK: sarek.barrier
// CHECK: sarek.load {{.*}} memref<1xi32> -> i32
// EXAMPLE: --sarek-lower-to-core --sarek-keep-own-cells --canonicalize
sarek.kernel @own(%out: memref<?xi32>, %x: i32) block [64, 1, 1] {
  %s = sarek.shared : !shared
  %t = sarek.thread_id x
  memref.store %x, %s[%t] : !shared
  sarek.barrier
  %v = memref.load %s[%t] : !shared
  memref.store %v, %out[%t] : memref<?xi32>
}
// END EXAMPLE

// Both rows of the block reach each element.
// CHECK-LABEL: @not_own
// CHECK-NOT: sarek.local
sarek.kernel @not_own(%out: memref<?xi32>, %x: i32) block [64, 2, 1] {
  %s = sarek.shared : !shared
  %t = sarek.thread_id x
  memref.store %x, %s[%t] : !shared
  sarek.barrier
  %v = memref.load %s[%t] : !shared
  memref.store %v, %out[%t] : memref<?xi32>
}

// Of elements 1, 2 and 3, only the last two are aligned as a pair.
// CHECK-LABEL: @pair
// CHECK-DAG: sarek.load {{.*}} -> i32
// CHECK-DAG: sarek.load {{.*}} -> vector<2xi32>
// EXAMPLE: --sarek-lower-to-core --sarek-combine-accesses --canonicalize --cse
sarek.kernel @pair(%out: memref<?xi32>) block [64, 1, 1] {
  %s = sarek.shared : !shared
  %t = sarek.thread_id x
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %first = arith.muli %t, %four : index
  %i = arith.addi %first, %one : index
  %j = arith.addi %i, %one : index
  %k = arith.addi %j, %one : index
  %a = memref.load %s[%i] : !shared
  %b = memref.load %s[%j] : !shared
  %c = memref.load %s[%k] : !shared
  %ab = arith.addi %a, %b : i32
  %abc = arith.addi %ab, %c : i32
  memref.store %abc, %out[%t] : memref<?xi32>
}
// END EXAMPLE
