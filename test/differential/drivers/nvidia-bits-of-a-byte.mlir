// NVIDIA's Vulkan driver 580 widens the byte with its sign before it counts the set
// bits, unless the operand is hidden from it.

// RUN: %replay vulkan %s --grid=4,3,1 --block=5,3,2 --plan=blocks=2x2 --arg=zeros:1080 \
// RUN:   --arg=zeros:1080 --arg=%S/Inputs/nvidia-bits-of-a-byte.npy

sarek.func private @f70<T: integer>(%a: !sarek.var<T>, %b: !sarek.var<T>, %fuel: i32) -> !sarek.var<T> max_depth 9 {
  %v71 = sarek.unary popcount %a : !sarek.var<T>
  %v72 = sarek.binary max %v71, %b : !sarek.var<T>
  %v76 = arith.constant 1 : i1
  scf.if %v76 { sarek.return %v72 : !sarek.var<T> }
  %v78 = arith.constant 0 : i32
  %v79 = sarek.call @f70(%b, %v72, %v78) : (!sarek.var<T>, !sarek.var<T>, i32) -> !sarek.var<T>
  sarek.return %v79 : !sarek.var<T>
}
sarek.kernel @reproducer(%out: memref<?xi32>, %mirror: memref<?xi32>, %edges: memref<?xi8>) {
  %tx = sarek.thread_id x : i32
  %gx = arith.constant 0 : i32
  %v40 = arith.constant 0 : i32
  %v69 = arith.constant 0 : i32
  %v66, %v67 = scf.while (%v64 = %v69, %v65 = %tx) : (i32, i32) -> (i32, i32) {
    %v84 = arith.constant 1 : index
    %v85 = memref.load %edges[%v84] : memref<?xi8>
    %v86 = arith.constant 0 : i8
    %v88 = arith.constant 0 : i32
    %v89 = sarek.call @f70<i8>(%v85, %v86, %v88) : (i8, i8, i32) -> i8
    %v90 = arith.extui %v89 : i8 to i32
    %v103 = arith.constant 0 : index
    memref.store %v90, %mirror[%v103] : memref<?xi32>
    %v193 = arith.constant 0 : i32
    %v195 = arith.constant 0 : i1
    scf.condition(%v195) %v64, %v193 : i32, i32
  } do { ^bb0(%v64: i32, %v65: i32):
    %v232 = arith.constant 0 : i32
    %v234 = arith.constant 0 : i32
    scf.yield %v234, %v232 : i32, i32
  }
  %v274 = arith.constant 1 : i1
  %v275, %v276 = scf.if %v274 -> (i32, i64) {
    %v282 = arith.constant 0.0 : bf16
    %v283 = arith.sitofp %tx : i32 to bf16
    %v289 = arith.divf %v283, %v282 : bf16
    %v295 = arith.cmpf uno, %v289, %v289 : bf16
    %v296 = arith.constant 0x181 : bf16
    %v297 = arith.select %v295, %v296, %v289 : bf16
    %v298 = arith.bitcast %v297 : bf16 to i16
    %v299 = arith.extsi %v298 : i16 to i32
    %v312 = arith.index_cast %tx : i32 to index
    memref.store %v299, %out[%v312] : memref<?xi32>
    %v372 = arith.constant -9223372036854775807 : i64
    scf.yield %v40, %v372 : i32, i64
  } else {
    %v395 = arith.constant 0 : i64
    scf.yield %gx, %v395 : i32, i64
  }
}
