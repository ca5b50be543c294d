// Each pipeline leaves only upstream dialects, which the stock tools take.
// RUN: sarek-opt %s --sarek-lower-to-gpu | mlir-opt | FileCheck %s --check-prefix=GPU --implicit-check-not=sarek.
// RUN: sarek-opt %s --sarek-lower-to-nvvm | mlir-opt | FileCheck %s --check-prefix=NVVM --implicit-check-not=sarek. --implicit-check-not=__nv_
// RUN: sarek-opt %s --sarek-lower-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=LLVM
// RUN: sarek-translate --sarek-to-ptx --arch=sm_90 %s | FileCheck %s --check-prefix=PTX

// GPU: gpu.func @everything({{.*}}) workgroup({{.*}}memref<64xf32, #gpu.address_space<workgroup>>)
// GPU-SAME: known_block_size = array<i32: 64, 1, 1>
// GPU: gpu.barrier
// GPU: gpu.shuffle xor
// GPU: memref.view
// GPU: memref.atomic_rmw addf

// NVVM: llvm.func @everything(%{{.*}}: !llvm.ptr<1>
// NVVM: llvm.intr.sqrt
// NVVM: nvvm.barrier
// NVVM: nvvm.shfl.sync
// NVVM: llvm.atomicrmw fadd {{.*}} monotonic

// LLVM: define void @sarek_everything(ptr %0, ptr %1, ptr %2)

// Nothing is contracted or approximated.
// PTX: .entry everything
// PTX: sqrt.rn.f32
// PTX: mul.rn.f32
// PTX: add.rn.f32

!tile = memref<64xf32, #gpu.address_space<workgroup>>
!Body = !sarek.record<Body, alive: i1, mass: f32>
sarek.const @scale : f32 = 3.0 : f32
memref.global "private" constant @weights : memref<64xf32> = dense<0.5>

sarek.kernel @everything(%total: memref<f32>, %bodies: memref<?x!Body>, %counts: memref<?xi32>) block [64, 1, 1] {
  %tile = sarek.shared : !tile
  %t = sarek.thread_id x
  %one = arith.constant 1 : i32
  %weights = memref.get_global @weights : memref<64xf32>
  %weight = memref.load %weights[%t] : memref<64xf32>
  sarek.superstep {
    %before = sarek.atomic exch %total[], %weight : memref<f32>
    %root = math.sqrt %before : f32
    memref.store %root, %tile[%t] : !tile
  }
  %mine = memref.load %tile[%t] : !tile
  %other = sarek.shuffle xor %mine, %one : f32
  %body = memref.load %bodies[%t] : memref<?x!Body>
  %mass = sarek.get %body["mass"] : !Body
  %alive = sarek.get %body["alive"] : !Body
  %scale = sarek.get_const @scale : f32
  %product = arith.mulf %other, %scale : f32
  %sum = arith.addf %product, %mass : f32
  %any = sarek.vote any %alive
  scf.if %any {
    %old = sarek.atomic add %total[], %sum : memref<f32>
    %seen = sarek.atomic cas %counts[%t], %one, %one : memref<?xi32>
  }
}
