// The smallest import: one kernel, and a function that only launches it.
// RUN: sarek-opt %s --convert-gpu-to-sarek | FileCheck %s --implicit-check-not=gpu.

// CHECK: sarek.kernel @fill
// CHECK: %[[T:.*]] = sarek.thread_id x
// CHECK: memref.store %arg1, %arg0[%[[T]]]
// CHECK: sarek.pipeline @run
// CHECK: sarek.launch @fill grid [1, 1, 1] block [64, 1, 1] (%arg0, %arg1)
// EXAMPLE: --convert-gpu-to-sarek --canonicalize
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @fill(%out: memref<64xf32>, %x: f32) kernel {
      %t = gpu.thread_id x
      memref.store %x, %out[%t] : memref<64xf32>
      gpu.return
    }
  }
  func.func @run(%out: memref<64xf32>, %x: f32) {
    %one = arith.constant 1 : index
    %threads = arith.constant 64 : index
    gpu.launch_func @kernels::@fill blocks in (%one, %one, %one) threads in (%threads, %one, %one)
        args(%out : memref<64xf32>, %x : f32)
    return
  }
}
// END EXAMPLE
