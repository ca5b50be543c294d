// What each GPU makes of a product in a loop. The conformance tests check the values.

// RUN: sarek-translate --sarek-to-ptx %s --arch=sm_70 | FileCheck %s --check-prefix=PLAIN --implicit-check-not='mma.'
// RUN: sarek-translate --sarek-to-ptx %s --arch=sm_80 | FileCheck %s --check-prefix=WARPS
// RUN: sarek-translate --sarek-to-ptx %s --arch=sm_90 | FileCheck %s --check-prefix=WARPS --implicit-check-not=wgmma
// RUN: sarek-translate --sarek-to-ptx %s --arch=sm_90a | FileCheck %s --check-prefix=GROUPS --implicit-check-not=tensor_map
// RUN: %if ptxas %{ sarek-translate --sarek-to-ptx %s --arch=sm_80 | ptxas -arch=sm_80 -o %t - %}
// RUN: %if ptxas %{ sarek-translate --sarek-to-ptx %s --arch=sm_90a | ptxas -arch=sm_90a -o %t - %}
// PLAIN: fma.rn.f32
// WARPS-DAG: cp.async.cg.shared.global
// WARPS-DAG: ldmatrix.sync
// WARPS-DAG: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// GROUPS-DAG: cp.async.cg.shared.global
// GROUPS-DAG: wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16

// DEFINE: %{vulkan} = vulkan1.2+int64+int16+int8+float16+storage16+subgroup=32
// RUN: sarek-opt %s --sarek-lower-to-spirv=arch=%{vulkan}+matrix16_f16 | FileCheck %s --check-prefix=MATRICES
// RUN: sarek-opt %s --sarek-lower-to-spirv=arch=%{vulkan} | FileCheck %s --check-prefix=NONE --implicit-check-not=coopmatrix
// MATRICES: spirv.KHR.CooperativeMatrixMulAdd {{.*}}16x16xf16
// NONE: spirv.func @product

// A bundle has portable code beside the code for tensor cores.
// RUN: sarek-translate --sarek-to-bundle %s -o %t.sarek
// RUN: grep -a -o -e '^\.target .*' -e '+matrix16_f16+subgroup' %t.sarek | uniq | FileCheck %s --check-prefix=BUNDLE
// BUNDLE: .target sm_90a
// BUNDLE-NEXT: .target sm_80
// BUNDLE-NEXT: .target sm_70
// BUNDLE-NEXT: +matrix16_f16

!matrix = memref<?x256xf16>
!sums = !sarek.tile<64x64xf32>

sarek.kernel @product(%c: memref<?x?xf32>, %a: !matrix, %b: !matrix, %depth: index) block [128, 1, 1] {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0.0 : f32
  %zeros = sarek.tile_full %zero : !sums
  %total = scf.for %k = %c0 to %depth step %c32 iter_args(%before = %zeros) -> !sums {
    %left = sarek.tile_load %a[%c0, %k] : !matrix -> !sarek.tile<64x32xf16>
    %right = sarek.tile_load %b[%k, %c0] : !matrix -> !sarek.tile<32x64xf16>
    %after = sarek.tile_matmul %left, %right, %before
        : !sarek.tile<64x32xf16>, !sarek.tile<32x64xf16> -> !sums
    scf.yield %after : !sums
  }
  sarek.tile_store %total, %c[%c0, %c0] : !sums -> memref<?x?xf32>
}
