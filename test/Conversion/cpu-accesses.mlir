// Accesses that are not contiguous, and that a vector of threads still makes
// with whole vectors. Each of the others gets a remark at its line.

// RUN: sarek-opt %s --sarek-split-at-barriers --canonicalize --verify-diagnostics=only-expected \
// RUN:   --convert-sarek-to-vector='isa=avx512 remarks' | FileCheck %s

// Each of the 16 lanes loads its piece of a row, and shuffles transpose those.
// CHECK-LABEL: @sarek_tile.blocks
// CHECK-COUNT-16: sarek.load %{{.*}} : i64] : memref<?xf32> -> vector<4xf32>
// CHECK-NOT: sarek.load
// CHECK: vector.shuffle
sarek.kernel @tile(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small})
    block [16, 1, 1] attributes {sarek.plan = "vectors=1"} {
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c100 = arith.constant 100 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %first = arith.muli %t, %c100 : i64
  %second = arith.addi %first, %c1 : i64
  %third = arith.addi %first, %c2 : i64
  %fourth = arith.addi %first, %c3 : i64
  %a = sarek.load %in[%first : i64] : memref<?xf32> -> f32
  %b = sarek.load %in[%second : i64] : memref<?xf32> -> f32
  %c = sarek.load %in[%third : i64] : memref<?xf32> -> f32
  %d = sarek.load %in[%fourth : i64] : memref<?xf32> -> f32
  %part = math.fma %a, %b, %c : f32
  %sum = arith.addf %part, %d : f32
  sarek.store %sum, %out[%t : i64] : f32 -> memref<?xf32>
}

// Records that follow each other are loaded whole, under their threads' masks.
// CHECK-LABEL: @sarek_masked_records.blocks
// CHECK-COUNT-4: sarek.load %{{.*}} : i64] if({{.*}}) : memref<?xf32> -> vector<16xf32>
// CHECK-NOT: sarek.load
// CHECK: vector.shuffle
sarek.kernel @masked_records(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small})
    block [13, 1, 1] attributes {sarek.plan = "vectors=1"} {
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c4 = arith.constant 4 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %first = arith.muli %t, %c4 : i64
  %second = arith.addi %first, %c1 : i64
  %third = arith.addi %first, %c2 : i64
  %fourth = arith.addi %first, %c3 : i64
  %a = sarek.load %in[%first : i64] : memref<?xf32> -> f32
  %b = sarek.load %in[%second : i64] : memref<?xf32> -> f32
  %c = sarek.load %in[%third : i64] : memref<?xf32> -> f32
  %d = sarek.load %in[%fourth : i64] : memref<?xf32> -> f32
  %part = math.fma %a, %b, %c : f32
  %sum = arith.addf %part, %d : f32
  sarek.store %sum, %out[%t : i64] : f32 -> memref<?xf32>
}

// The lanes are tested for lying in one window, and are gathered if they do not.
// CHECK-LABEL: @sarek_clamped.blocks
// CHECK: sarek.likely
// CHECK: sarek.load %{{.*}} : i64] if({{.*}}) : memref<?xf32> -> vector<16xf32>
// CHECK: llvm.x86.avx512.permvar
// CHECK: } else {
// CHECK: sarek.load %{{.*}} : vector<16xi64>]
sarek.kernel @clamped(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small},
    %last: i64 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [16, 1, 1] attributes {sarek.plan = "vectors=1"} {
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %at = arith.minsi %t, %last : i64
  %element = sarek.load %in[%at : i64] : memref<?xf32> -> f32
  sarek.store %element, %out[%t : i64] : f32 -> memref<?xf32>
}

// One load takes the lanes before the wrap-around, and one those after it.
// CHECK-LABEL: @sarek_periodic.blocks
// CHECK: sarek.likely
// CHECK-COUNT-2: sarek.load %{{.*}} : i64] if({{.*}}) : memref<?xf32> -> vector<16xf32>
// CHECK: } else {
// CHECK: sarek.load %{{.*}} : vector<16xi64>]
sarek.kernel @periodic(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small},
    %shift: i64 {sarek.slot = #sarek.slot<scalar, 2, 0>})
    block [16, 1, 1] attributes {sarek.plan = "vectors=1"} {
  %c100 = arith.constant 100 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %shifted = arith.addi %t, %shift : i64
  %at = arith.remui %shifted, %c100 : i64
  %element = sarek.load %in[%at : i64] : memref<?xf32> -> f32
  sarek.store %element, %out[%t : i64] : f32 -> memref<?xf32>
}

// A whole vector would overwrite the field that the kernel leaves alone.
// CHECK-LABEL: @sarek_partial_record.blocks
// CHECK-NOT: vector<16xf32> -> memref
// CHECK-COUNT-16: sarek.store %arg1, %arg0[%{{.*}} : i64] : f32
sarek.kernel @partial_record(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %value: f32 {sarek.slot = #sarek.slot<scalar, 1, 0>})
    block [16, 1, 1] attributes {sarek.plan = "vectors=1"} {
  %c2 = arith.constant 2 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %at = arith.muli %t, %c2 : i64
  // expected-remark @+1 {{this store scatters its lanes one by one, as neighbouring threads are 2 elements apart}}
  sarek.store %value, %out[%at : i64] : f32 -> memref<?xf32>
}

// The store may change the second field, so the two are not loaded together.
// CHECK-LABEL: @sarek_store_between.blocks
// CHECK: sarek.load
// CHECK: sarek.store
// CHECK: sarek.load
// CHECK: sarek.store
sarek.kernel @store_between(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.small})
    block [16, 1, 1] attributes {sarek.plan = "vectors=1"} {
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %first = arith.muli %t, %c2 : i64
  %second = arith.addi %first, %c1 : i64
  %a = sarek.load %in[%first : i64] : memref<?xf32> -> f32
  sarek.store %a, %out[%t : i64] : f32 -> memref<?xf32>
  %b = sarek.load %in[%second : i64] : memref<?xf32> -> f32
  sarek.store %b, %out[%t : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @sarek_reasons.blocks
// CHECK-COUNT-16: sarek.load %arg1[%{{.*}} : i64] : memref<?xf32> -> f32
// CHECK-COUNT-2: sarek.load %arg1[%{{.*}} : vector<16xi64>]
sarek.kernel @reasons(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small},
    %keys: memref<?xi64> {sarek.slot = #sarek.slot<data, 2, 0>, sarek.noalias, sarek.small})
    block [16, 1, 1] attributes {sarek.plan = "vectors=1"} {
  %c100 = arith.constant 100 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %far = arith.muli %t, %c100 : i64
  %key = sarek.load %keys[%t : i64] : memref<?xi64> -> i64
  %square = arith.muli %t, %t : i64
  // expected-remark @+1 {{this load gathers its lanes one by one, as neighbouring threads are 100 elements apart}}
  %a = sarek.load %in[%far : i64] : memref<?xf32> -> f32
  // expected-remark @+1 {{this load gathers its lanes one by one, as its index comes from data}}
  %b = sarek.load %in[%key : i64] : memref<?xf32> -> f32
  // expected-remark @+1 {{this load gathers its lanes one by one, as its index takes no constant step from thread to thread}}
  %c = sarek.load %in[%square : i64] : memref<?xf32> -> f32
  %sum = math.fma %a, %b, %c : f32
  sarek.store %sum, %out[%t : i64] : f32 -> memref<?xf32>
}

// CHECK-LABEL: @sarek_stays_scalar.blocks
// CHECK-NOT: vector<
sarek.kernel @stays_scalar(
    %out: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>, sarek.noalias, sarek.small},
    %in: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.small})
    block [16, 1, 1] {
  %c100 = arith.constant 100 : i64
  %t_i32 = sarek.thread_id x : i32
  %t = sarek.widen %t_i32
  %far = arith.muli %t, %c100 : i64
  // expected-remark @+1 {{this load keeps the threads from running as SIMD lanes, as neighbouring threads are 100 elements apart}}
  %element = sarek.load %in[%far : i64] : memref<?xf32> -> f32
  // expected-remark @+1 {{this store keeps the threads from running as SIMD lanes}}
  sarek.store %element, %out[%far : i64] : f32 -> memref<?xf32>
}
