// The conversions for GPUs, one pass at a time.

// DEFINE: %{to-gpu} = sarek-opt %s --sarek-lower-to-core --sarek-specialize --convert-sarek-to-gpu
// RUN: %{to-gpu} | FileCheck %s --check-prefix=GPU
// RUN: %{to-gpu} --convert-sarek-to-memref | FileCheck %s --check-prefix=MEMREF --implicit-check-not=sarek.
// RUN: %{to-gpu} --convert-sarek-to-nvvm | FileCheck %s --check-prefix=NVVM --implicit-check-not=sarek.
// RUN: %{to-gpu} --convert-sarek-to-spirv | FileCheck %s --check-prefix=SPIRV
// RUN: not %{to-gpu} --convert-sarek-to-memref --convert-sarek-to-nvvm 2>&1 | FileCheck %s --check-prefix=TWICE

// GPU: gpu.module
// GPU: gpu.func @share({{.*}}) kernel
// GPU-SAME: known_block_size = array<i32: 64, 1, 1>
// GPU: gpu.thread_id x
// GPU: sarek.store
// GPU-NEXT: gpu.barrier
// GPU: sarek.fence device

// MEMREF: gpu.func @share({{.*}}) workgroup(%[[TILE:.*]] : memref<64xf32, #gpu.address_space<workgroup>>)
// MEMREF: memref.store %{{.*}}, %[[TILE]]
// MEMREF: memref.load %[[TILE]]
// MEMREF: llvm.fence

// NVVM: llvm.mlir.global {{.*}} {addr_space = 3 : i32
// NVVM: llvm.func @share(%{{.*}}: !llvm.ptr<1>
// NVVM-SAME: nvvm.kernel
// NVVM: nvvm.read.ptx.sreg.tid.x
// NVVM: llvm.store {{.*}} !llvm.ptr<3>
// NVVM-NEXT: nvvm.barrier
// NVVM: llvm.load {{.*}} !llvm.ptr<3>
// NVVM: llvm.store {{.*}} !llvm.ptr<1>

// SPIRV: spirv.func @share
// SPIRV: spirv.Store "Workgroup"
// SPIRV: spirv.ControlBarrier
// SPIRV: spirv.Store "PhysicalStorageBuffer"
// SPIRV: spirv.ExecutionMode @share "LocalSize", 64, 1, 1

// TWICE: error: this kernel has been lowered to the memref dialect

// EXAMPLE: --sarek-lower-to-core --convert-sarek-to-gpu
// EXAMPLE: --sarek-lower-to-core --convert-sarek-to-gpu --convert-sarek-to-memref
// EXAMPLE: --sarek-lower-to-core --convert-sarek-to-gpu --convert-sarek-to-nvvm
// EXAMPLE: --sarek-lower-to-core --convert-sarek-to-gpu --convert-sarek-to-spirv
// EXAMPLE-LINES: ^module|spirv\.(module|Global|func|Store|Load "Work|.*Barrier|EntryPoint)|LocalSize|}$
!tile = memref<64xf32, #gpu.address_space<workgroup>>
sarek.kernel @share(%out: memref<64xf32>, %x: f32, %from: index) block [64, 1, 1] {
  %tile = sarek.shared : !tile
  %t = sarek.thread_id x
  memref.store %x, %tile[%t] : !tile
  sarek.barrier
  %other = memref.load %tile[%from] : !tile
  memref.store %other, %out[%t] : memref<64xf32>
  sarek.fence device
}
// END EXAMPLE
