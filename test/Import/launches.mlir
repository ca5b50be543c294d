// The host's side of gpu code becomes pipelines.
// RUN: sarek-opt %s --split-input-file --convert-gpu-to-sarek \
// RUN:   | FileCheck %s --implicit-check-not=gpu.

// A function that only launches is a pipeline, and its arrays are temporaries.
// CHECK:      sarek.kernel private @copy
// CHECK:      sarek.pipeline @twice(%[[OUT:.*]]: memref<?xf32>, %[[X:.*]]: f32)
// CHECK:        %[[T:.*]] = sarek.temp(%[[N:.*]]) : memref<?xf32>
// CHECK-NEXT:   sarek.launch @twice_kernel grid [%[[N]], 1, 1] block [1, 1, 1] (%[[X]], %[[T]])
// CHECK-NEXT:   sarek.launch @twice_kernel_0 grid
// CHECK:        sarek.launch @copy grid [%{{.*}}] (%[[OUT]], %[[T]])
// CHECK:      sarek.kernel @twice_kernel({{.*}}) block [1, 1, 1]
// CHECK:      sarek.kernel @twice_kernel_0(
// CHECK:      func.func @caller
// CHECK-NEXT:   sarek.call @twice(
func.func @twice(%out: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %out, %c0 : memref<?xf32>
  %start = gpu.wait async
  %t, %made = gpu.alloc async [%start] (%n) : memref<?xf32, 1>
  %filled = gpu.launch async [%made] blocks(%i, %j, %k) in (%a = %n, %b = %c1, %c = %c1)
      threads(%p, %q, %r) in (%d = %c1, %e = %c1, %f = %c1) {
    memref.store %x, %t[%i] : memref<?xf32, 1>
    gpu.terminator
  }
  gpu.wait [%filled]
  gpu.launch blocks(%i, %j, %k) in (%a = %n, %b = %c1, %c = %c1)
      threads(%p, %q, %r) in (%d = %c1, %e = %c1, %f = %c1) {
    %old = memref.atomic_rmw addf %x, %t[%i] : (f32, memref<?xf32, 1>) -> f32
    gpu.terminator
  }
  gpu.memcpy %out, %t : memref<?xf32>, memref<?xf32, 1>
  gpu.dealloc %t : memref<?xf32, 1>
  return
}

func.func @caller(%out: memref<?xf32>, %x: f32) {
  call @twice(%out, %x) : (memref<?xf32>, f32) -> ()
  return
}

// -----

// Elsewhere, each run of launches is a call. What the host needs stays with it.
// CHECK:      sarek.func private @helper_0
// CHECK:      sarek.kernel @first.step
// CHECK:      sarek.kernel @second.step
// CHECK:      sarek.pipeline private @sum_launches(
// CHECK:        sarek.temp
// CHECK:        sarek.launch @fill
// CHECK:        scf.for
// CHECK-NEXT:     sarek.launch @first.step
// CHECK:      func.func @sum
// CHECK:        %[[A:.*]] = memref.alloc
// CHECK-NEXT:   sarek.call @sum_launches({{.*}}%[[A]]
// CHECK-NEXT:   memref.load %[[A]]
// CHECK-NEXT:   sarek.call @sum_launches_{{[0-9]}}(
// CHECK-NEXT:   memref.dealloc %[[A]]
module attributes {gpu.container_module} {
  func.func private @helper()
  gpu.module @first {
    gpu.func @helper() {
      gpu.return
    }
    gpu.func @step(%a: memref<4xf32>, %b: memref<4xf32>) kernel {
      gpu.return
    }
  }
  gpu.module @second {
    gpu.func @step(%a: memref<4xf32>, %x: f32) kernel {
      gpu.return
    }
  }
  func.func @sum(%n: index, %x: f32) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = memref.alloc() : memref<4xf32>
    %b = memref.alloc() : memref<4xf32>
    %any = memref.cast %b : memref<4xf32> to memref<*xf32>
    gpu.host_register %any : memref<*xf32>
    gpu.memset %b, %x : memref<4xf32>, f32
    scf.for %i = %c0 to %n step %c1 {
      gpu.launch_func @first::@step blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%a : memref<4xf32>, %b : memref<4xf32>)
    }
    memref.dealloc %b : memref<4xf32>
    %v = memref.load %a[%c0] : memref<4xf32>
    gpu.launch_func @second::@step blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%a : memref<4xf32>, %v : f32)
    memref.dealloc %a : memref<4xf32>
    return %v : f32
  }
}

// -----

// A constant matrix that was folded out of its launch goes back in.
// CHECK:      sarek.pipeline @fill
// CHECK:        sarek.launch @fill_kernel
module {
  func.func @fill(%c: memref<16x16xf32>, %v: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %m = gpu.subgroup_mma_constant_matrix %v : !gpu.mma_matrix<16x16xf32, "COp">
    gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%i, %j, %k) in (%bx = %c32, %by = %c1, %bz = %c1) {
      gpu.subgroup_mma_store_matrix %m, %c[%c0, %c0] {leadDimension = 16 : index}
          : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
      gpu.terminator
    }
    return
  }
}
