// --mlir-pass-statistics prints what the passes have done, in any build of LLVM.
// DEFINE: %{count} = sarek-opt --mlir-pass-statistics -o /dev/null
// RUN: %{count} %s --sarek-lower-to-nvvm 2>&1 | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: %{count} %s --sarek-lower-to-vector 2>&1 | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: %{count} %source/bench/kernels/matmul_tiled.mlir --sarek-lower-to-nvvm 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WIDE
// RUN: %{count} %S/../fusion/example.mlir --sarek-fuse 2>&1 | FileCheck %s --check-prefix=FUSE
// RUN: sarek-opt %s --sarek-lower-to-nvvm -o /dev/null 2>&1 | FileCheck %s --check-prefix=QUIET --allow-empty
// RUN: %{count} %s --sarek-lower-to-core --mlir-pass-statistics-display=list 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIST --implicit-check-not=warning
// RUN: %{count} %s --sarek-lower-to-core --mlir-pass-statistics-display=pipeline 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=NESTED,LIST

// CPU: 3 convert-sarek-to-vector - Loops over threads vectorized
// GPU: 1 sarek-coarsen - Kernels coarsened
// CHECK: 1 sarek-drop-barriers - Barriers dropped
// CHECK: 1 sarek-fold-ranges - Branches decided by the launch
// GPU: 1 sarek-fold-ranges - Loops unrolled completely
// CHECK: 1 sarek-forward-accesses - Stores dropped
// CHECK: 1 sarek-forward-accesses - Loads replaced by a known value
// CHECK: 8 sarek-inline - Ops of the functions inlined
// CHECK: 1 sarek-monomorphize - Instances of functions made
// CHECK: 1 sarek-normalize-loops - Loops unrolled
// WIDE: {{[1-9][0-9]*}} sarek-combine-accesses - Accesses that combine several others
// FUSE: 2 sarek-fuse - Launches fused
// QUIET-NOT: Statistics
// NESTED: sarek-opt: warning: statistics {{.*}} can only be displayed as a list
// LIST: 8 sarek-inline - Ops of the functions inlined

!shared = memref<64xi32, #gpu.address_space<workgroup>>

sarek.func private @twice<T: integer>(%x: !sarek.var<T>) -> !sarek.var<T> {
  %y = sarek.binary add %x, %x : !sarek.var<T>
  sarek.return %y : !sarek.var<T>
}

sarek.kernel @accesses(%out: memref<?xi32>) block [64, 1, 1] {
  %s = sarek.shared : !shared
  sarek.barrier
  %i = sarek.thread_id x
  %size = arith.constant 64 : index
  %inside = arith.cmpi ult, %i, %size : index
  scf.if %inside {
    %x = memref.load %out[%i] : memref<?xi32>
    memref.store %x, %s[%i] : !shared
    %again = memref.load %s[%i] : !shared
    memref.store %again, %s[%i] : !shared
    %y = sarek.call @twice(%again) : (i32) -> i32
    %z = sarek.call @twice(%y) : (i32) -> i32
    memref.store %z, %out[%i] : memref<?xi32>
  }
}

sarek.kernel @loops(%out: memref<?xi32>, %n: i32) block [64, 1, 1] {
  %i = sarek.global_id x
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %x = memref.load %out[%i] : memref<?xi32>
  %y = scf.for %j = %zero to %three step %one iter_args(%a = %x) -> i32 : i32 {
    %b = arith.muli %a, %a : i32
    scf.yield %b : i32
  }
  %z = scf.for %j = %zero to %n step %one iter_args(%a = %y) -> i32 : i32 {
    %b = arith.muli %a, %a : i32
    scf.yield %b : i32
  } {sarek.unroll = 2}
  memref.store %z, %out[%i] : memref<?xi32>
}

sarek.kernel @merged(%out: memref<?xi32>, %n: i32) block [64, 1, 1]
    attributes {sarek.plan = "blocks=2", sarek.grid = array<i32: 8, 1, 1>} {
  %i = sarek.global_id x
  memref.store %n, %out[%i] : memref<?xi32>
}
