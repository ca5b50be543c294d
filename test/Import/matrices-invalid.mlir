// The matrices of `gpu.subgroup_mma_*`, and the ops on them, that cannot be taken.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics --convert-gpu-to-sarek

gpu.module @m {
  func.func @f(%x: f32) {
    // expected-error @+1 {{each size must be 8, 16, 24 or 32, and K may also be 4}}
    %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<8x4xf32, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%x: f32) {
    // expected-error @+1 {{a warp cannot hold}}
    %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<64x16xf32, "AOp">
    return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a matrix belongs to a warp, so it cannot be an argument of a kernel}}
  gpu.func @k(%m: !gpu.mma_matrix<16x16xf32, "COp">) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func @f(%a: memref<16x4xvector<4xf32>>, %i: index) {
    // expected-error @+1 {{the matrix needs a memref of 'f32', not of 'vector<4xf32>'}}
    %m = gpu.subgroup_mma_load_matrix %a[%i, %i] {leadDimension = 16 : index}
        : memref<16x4xvector<4xf32>> -> !gpu.mma_matrix<16x16xf32, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%a: memref<16x16xf32>, %i: index) {
    // expected-error @+1 {{needs a memref with at least one axis, and an index for each}}
    %m = gpu.subgroup_mma_load_matrix %a[%i] {leadDimension = 16 : index}
        : memref<16x16xf32> -> !gpu.mma_matrix<16x16xf32, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%a: memref<16x16xf32, strided<[?, 1]>>, %i: index) {
    // expected-error @+1 {{the memref must have the identity layout, or a constant stride that divides 'leadDimension'}}
    %m = gpu.subgroup_mma_load_matrix %a[%i, %i] {leadDimension = 16 : index}
        : memref<16x16xf32, strided<[?, 1]>> -> !gpu.mma_matrix<16x16xf32, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%a: !gpu.mma_matrix<16x16xsi8, "AOp">, %b: !gpu.mma_matrix<16x16xsi8, "BOp">, %c: !gpu.mma_matrix<16x16xf32, "COp">) {
    // expected-error @+1 {{the three matrices must all hold floats, or all hold integers}}
    %d = gpu.subgroup_mma_compute %a, %b, %c
        : !gpu.mma_matrix<16x16xsi8, "AOp">, !gpu.mma_matrix<16x16xsi8, "BOp"> -> !gpu.mma_matrix<16x16xf32, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%c: !gpu.mma_matrix<16x16xf32, "COp">) {
    // expected-error @+1 {{'addi' takes two like matrices of integers}}
    %d = gpu.subgroup_mma_elementwise addi %c, %c
        : (!gpu.mma_matrix<16x16xf32, "COp">, !gpu.mma_matrix<16x16xf32, "COp">) -> !gpu.mma_matrix<16x16xf32, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%c: !gpu.mma_matrix<16x16xf32, "COp">) {
    // expected-error @+1 {{'addf' takes two like matrices of floats}}
    %d = gpu.subgroup_mma_elementwise addf %c : (!gpu.mma_matrix<16x16xf32, "COp">) -> !gpu.mma_matrix<16x16xf32, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%c: !gpu.mma_matrix<16x16xf32, "COp">) {
    // expected-error @+1 {{'extf' cannot turn}}
    %d = gpu.subgroup_mma_elementwise extf %c : (!gpu.mma_matrix<16x16xf32, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%c: !gpu.mma_matrix<16x16xf32, "COp">) {
    // expected-error @+1 {{'negatef' cannot turn}}
    %d = gpu.subgroup_mma_elementwise negatef %c : (!gpu.mma_matrix<16x16xf32, "COp">) -> !gpu.mma_matrix<16x16xf32, "BOp">
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%c: !gpu.mma_matrix<16x16xf32, "COp">, %i: index) {
    // expected-error @+1 {{a thread's elements of a matrix take one index}}
    %x = gpu.subgroup_mma_extract_thread_local %c[%i, %i] : !gpu.mma_matrix<16x16xf32, "COp"> -> f32
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%c: !gpu.mma_matrix<16x16xf32, "COp">, %i: index, %x: f32) {
    // expected-error @+1 {{the result must have the type of the matrix}}
    %d = gpu.subgroup_mma_insert_thread_local %x, %c[%i]
        : f32, !gpu.mma_matrix<16x16xf32, "COp"> -> !gpu.mma_matrix<16x16xf16, "COp">
    return
  }
}
