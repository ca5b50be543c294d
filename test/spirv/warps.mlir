// A warp is a subgroup of 32, a part of a wider one, or built from shared memory.

// DEFINE: %{arch} = vulkan1.2+int64+int8+subgroup_vote+subgroup_ballot+subgroup_shuffle
// RUN: sarek-opt %s --sarek-lower-to-spirv='block=64 arch=%{arch}+subgroup=32' \
// RUN:   | FileCheck %s --check-prefix=SAME --implicit-check-not=Workgroup,
// RUN: sarek-opt %s --sarek-lower-to-spirv='block=64 arch=%{arch}+subgroup=64' \
// RUN:   | FileCheck %s --check-prefix=WIDE --implicit-check-not=Workgroup,
// RUN: sarek-opt %s --sarek-lower-to-spirv='block=64 arch=%{arch}+subgroup=16' \
// RUN:   | FileCheck %s --check-prefix=SHARED --implicit-check-not=GroupNonUniform
// RUN: sarek-opt %s --sarek-lower-to-spirv='block=64 arch=vulkan1.2+int64+subgroup=32' \
// RUN:   | FileCheck %s --check-prefix=SHARED --implicit-check-not=GroupNonUniform

// SAME: spirv.GroupNonUniformShuffle
// SAME: spirv.GroupNonUniformAll
// SAME: spirv.GroupNonUniformBallot

// WIDE: %[[MASK:.*]] = spirv.Constant -32
// WIDE: %[[FIRST:.*]] = spirv.BitwiseAnd %{{.*}}, %[[MASK]]
// WIDE: %[[PLACE:.*]] = spirv.IAdd %[[FIRST]],
// WIDE: spirv.GroupNonUniformShuffle <Subgroup> %{{.*}}, %[[PLACE]]
// WIDE: spirv.GroupNonUniformBallot
// WIDE: spirv.VectorExtractDynamic
// WIDE: spirv.GroupNonUniformBallot
// WIDE: spirv.VectorExtractDynamic

// SHARED-COUNT-6: spirv.ControlBarrier <Workgroup>
// SHARED-NOT: spirv.ControlBarrier
sarek.kernel @warps(%out: memref<?xi64>, %n: i32) {
  %i = sarek.thread_id x
  %t = sarek.thread_id x : i32
  %other = sarek.shuffle down %t, %n : i32
  %large = arith.cmpi sgt, %other, %n : i32
  %all = sarek.vote all %large
  %either = arith.xori %all, %large : i1
  %lanes = sarek.ballot %either
  memref.store %lanes, %out[%i] : memref<?xi64>
}
