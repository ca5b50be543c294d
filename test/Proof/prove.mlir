// RUN: sarek-opt %s --sarek-lower-to-core=checked --sarek-prove --canonicalize | FileCheck %s

!tile = memref<64xi32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @guarded
// CHECK-NOT: sarek.check
// CHECK: sarek.store
// EXAMPLE: --sarek-lower-to-core=checked --sarek-prove --canonicalize
sarek.kernel @guarded(%out: memref<?xf32>, %x: f32) {
  %first = arith.constant 0 : index
  %i = sarek.global_id x
  %n = memref.dim %out, %first : memref<?xf32>
  %inside = arith.cmpi slt, %i, %n : index
  scf.if %inside {
    memref.store %x, %out[%i] : memref<?xf32>
  }
}
// END EXAMPLE

// CHECK-LABEL: @one_past
// CHECK: sarek.check bounds
sarek.kernel @one_past(%out: memref<?xf32>, %x: f32) {
  %first = arith.constant 0 : index
  %i = sarek.global_id x
  %n = memref.dim %out, %first : memref<?xf32>
  %inside = arith.cmpi sle, %i, %n : index
  scf.if %inside {
    memref.store %x, %out[%i] : memref<?xf32>
  }
}

// The condition bounds the difference, though both of its sides vary.
// CHECK-LABEL: @diagonals
// CHECK-NOT: sarek.check
// CHECK: scf.for {{.*}} : i32
// CHECK-NOT: sarek.check
sarek.kernel @diagonals(%v: i32) block [64, 1, 1] {
  %tile = sarek.shared : !tile
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 64 : index
  %t = sarek.thread_id x
  scf.for %m = %zero to %end step %one {
    %active = arith.cmpi sle, %t, %m : index
    scf.if %active {
      %at = arith.subi %m, %t : index
      memref.store %v, %tile[%at] : !tile
    }
  }
}

// The stride only falls, so it stays below its first value, and fits in 32 bits.
// CHECK-LABEL: @halving
// CHECK: scf.while {{.*}} (i32) -> i32
// CHECK-NOT: sarek.check
sarek.kernel @halving(%v: i32) block [64, 1, 1] {
  %tile = sarek.shared : !tile
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %first = arith.constant 32 : index
  scf.while (%s = %first) : (index) -> index {
    %more = arith.cmpi sgt, %s, %zero : index
    scf.condition(%more) %s : index
  } do {
  ^body(%s: index):
    memref.store %v, %tile[%s] : !tile
    %next = arith.divsi %s, %two : index
    scf.yield %next : index
  }
}

// The sum is less than 64 also where it has wrapped.
// CHECK-LABEL: @wraps
// CHECK: sarek.check bounds
sarek.kernel @wraps(%v: i32, %k: i32) block [64, 1, 1] {
  %tile = sarek.shared : !tile
  %zero = arith.constant 0 : i32
  %end = arith.constant 64 : i32
  %t = sarek.thread_id x : i32
  %natural = arith.maxsi %k, %zero : i32
  %sum = arith.addi %natural, %t : i32
  %inside = arith.cmpi slt, %sum, %end : i32
  scf.if %inside {
    %at = arith.index_cast %sum : i32 to index
    memref.store %v, %tile[%at] : !tile
  }
}

// CHECK-LABEL: @from_either_end
// CHECK-NOT: sarek.{{from_end|check}}
sarek.kernel @from_either_end(%v: i32) block [64, 1, 1] {
  %tile = sarek.shared : !tile
  %last = arith.constant -1 : index
  %size = arith.constant 64 : index
  %t = sarek.thread_id x
  %back = arith.subi %last, %t : index
  %front = sarek.from_end %t, %size
  %rear = sarek.from_end %back, %size
  memref.store %v, %tile[%front] : !tile
  memref.store %v, %tile[%rear] : !tile
}

// Only the low word of the total is stored, so both sums are narrowed.
// CHECK-LABEL: @sum_of_sums
// CHECK: sarek.warp_reduce add %{{.*}} : i32
// CHECK: sarek.warp_reduce add %{{.*}} : i32
sarek.kernel @sum_of_sums(%out: memref<i32>, %x: i64) block [32, 1, 1] {
  %first = sarek.warp_reduce add %x : i64
  %second = sarek.warp_reduce add %first : i64
  %low = arith.trunci %second : i64 to i32
  memref.store %low, %out[] : memref<i32>
}

// CHECK-LABEL: @wide_product
// CHECK: arith.muli {{.*}} : i64
// CHECK: arith.divsi {{.*}} : i64
sarek.kernel @wide_product(%out: memref<i64>) {
  %seven = arith.constant 7 : i64
  %id = sarek.global_id x : i32
  %i = arith.extsi %id : i32 to i64
  %square = arith.muli %i, %i : i64
  %part = arith.divsi %square, %seven : i64
  memref.store %part, %out[] : memref<i64>
}
