// RUN: split-file %s %t
// RUN: sarek-translate --sarek-to-opencl %t/saxpy.mlir | FileCheck %s --check-prefix=SAXPY
// RUN: sarek-translate --sarek-to-opencl %t/loops.mlir | FileCheck %s --check-prefix=LOOPS
// RUN: sarek-translate --sarek-to-opencl %t/memory.mlir | FileCheck %s --check-prefix=MEMORY
// RUN: sarek-translate --sarek-to-opencl %t/half.mlir --arch=opencl1.2 \
// RUN:   | FileCheck %s --check-prefix=HALF --implicit-check-not=cl_khr

//--- saxpy.mlir
// SAXPY: #pragma OPENCL FP_CONTRACT OFF
// SAXPY: __kernel __attribute__((reqd_work_group_size(64, 1, 1)))
// SAXPY-NEXT: void sarek_double(
// SAXPY-NEXT: __global char *arg0_base, ulong arg0_offset,
// SAXPY: __global const char *arg1_base, ulong arg1_offset,
// SAXPY: float arg2) {
// SAXPY: get_global_id(0);
// SAXPY: = arg2 * v{{[0-9]+}};
// SAXPY-NEXT: + 0.1f;
sarek.kernel @double(%y: memref<?xf32>, %x: memref<?xf32>, %a: f32) block [64, 1, 1] {
  %i = sarek.global_id x
  %v = memref.load %x[%i] : memref<?xf32>
  %tenth = arith.constant 0.1 : f32
  %product = arith.mulf %a, %v : f32
  %sum = arith.addf %product, %tenth : f32
  memref.store %sum, %y[%i] : memref<?xf32>
}

//--- loops.mlir
// Carried values change all at once, and products are unsigned.
// LOOPS: uint [[A:v[0-9]+]] = 0u;
// LOOPS-NEXT: uint [[B:v[0-9]+]] = 1u;
// LOOPS-NEXT: for (int [[I:i[0-9]+]] = 0; [[I]] < (int)arg1; [[I]] += 1) {
// LOOPS-NEXT: const uint [[OLD:v[0-9]+]] = [[A]];
// LOOPS-NEXT: [[A]] = [[B]];
// LOOPS-NEXT: [[B]] = [[OLD]];
// LOOPS: const ushort {{.*}} = ((uint)v{{[0-9]+}} * (uint)v{{[0-9]+}})
sarek.kernel @swap(%out: memref<i16>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %zero to %n step %one iter_args(%a = %zero, %b = %one) -> (i32, i32) : i32 {
    scf.yield %b, %a : i32, i32
  }
  %short = arith.trunci %r#0 : i32 to i16
  %square = arith.muli %short, %short : i16
  memref.store %square, %out[] : memref<i16>
}

//--- memory.mlir
// MEMORY: typedef float __attribute__((may_alias)) any_float;
// MEMORY: __constant uint table0[2] {{.*}} = {
// MEMORY-NEXT: 3u, 5u,};
// MEMORY: __global any_float *arg0 =
// MEMORY: __local uint shared{{[0-9]+}}[8]
// MEMORY: atomic_max((volatile __local int *)&shared
// MEMORY: barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
// MEMORY: for (;;) {
// MEMORY: as_float(atomic_cmpxchg((volatile __global uint *)&arg0[
memref.global "private" constant @primes : memref<2xi32> = dense<[3, 5]>
sarek.kernel @memory(%total: memref<?xf32>, %in: memref<?xi32>) {
  %tile = sarek.shared : memref<8xi32, #gpu.address_space<workgroup>>
  %primes = memref.get_global @primes : memref<2xi32>
  %t = sarek.thread_id x
  %which = memref.load %in[%t] : memref<?xi32>
  %at = arith.index_cast %which : i32 to index
  %prime = memref.load %primes[%at] : memref<2xi32>
  %old = sarek.atomic max %tile[%t], %prime : memref<8xi32, #gpu.address_space<workgroup>>
  sarek.barrier
  %real = arith.sitofp %old : i32 to f32
  %sum = sarek.atomic add %total[%at], %real : memref<?xf32>
}

//--- half.mlir
// HALF: vload_half(
// HALF: vstore_half_rte(
// HALF: __global ushort *arg0 =
sarek.kernel @square(%x: memref<f16>) {
  %v = memref.load %x[] : memref<f16>
  %square = arith.mulf %v, %v : f16
  memref.store %square, %x[] : memref<f16>
}
