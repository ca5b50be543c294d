// The code keeps clear of what drivers get wrong.

// RUN: sarek-opt %s --sarek-lower-to-spirv='block=64 arch=vulkan1.2+int8+int64+fused_fma+approx' \
// RUN:   | FileCheck %s --implicit-check-not='{{spirv.(UDiv|SDiv|UMod).*: i64}}'
// RUN: sarek-opt %s --verify-diagnostics -o /dev/null \
// RUN:   --sarek-lower-to-spirv='block=64 arch=vulkan1.2+int8+int64+small_stack'

// CHECK-LABEL: spirv.func @divides
// CHECK:       spirv.UDiv {{.*}} : i32
// CHECK:       spirv.mlir.loop
sarek.kernel @divides(%out: memref<i64>, %x: i64, %y: i64) {
  %seven = arith.constant 7 : i64
  %a = arith.remsi %x, %y : i64
  %b = arith.divui %a, %seven : i64
  memref.store %b, %out[] : memref<i64>
}

// CHECK-LABEL: spirv.func @lowest_bit
// CHECK:       %[[BIT:.*]] = spirv.BitwiseAnd %{{.*}}, %cst1_i64
// CHECK:       %[[HIDDEN:.*]] = spirv.BitwiseXor %[[BIT]],
// CHECK-NEXT:  spirv.IMul %[[HIDDEN]],
sarek.kernel @lowest_bit(%out: memref<i64>, %x: i64, %y: i64) {
  %one = arith.constant 1 : i64
  %bit = arith.andi %x, %one : i64
  %product = arith.muli %bit, %y : i64
  memref.store %product, %out[] : memref<i64>
}

// CHECK-LABEL: spirv.func @constant
// CHECK:       spirv.BitwiseXor
// CHECK:       spirv.GL.Exp2
sarek.kernel @constant(%out: memref<f32>) {
  %x = arith.constant 0.7 : f32
  %y = math.exp2 %x : f32
  memref.store %y, %out[] : memref<f32>
}

// CHECK-LABEL: spirv.func @bits_of_a_byte
// CHECK:       %[[WIDE:.*]] = spirv.UConvert {{.*}} : i8 to i32
// CHECK:       %[[HIDDEN:.*]] = spirv.BitwiseXor %[[WIDE]],
// CHECK-NEXT:  spirv.BitCount %[[HIDDEN]]
sarek.kernel @bits_of_a_byte(%out: memref<i32>, %x: i32) {
  %byte = arith.trunci %x : i32 to i8
  %wide = arith.extui %byte : i8 to i32
  %count = math.ctpop %wide : i32
  memref.store %count, %out[] : memref<i32>
}

sarek.kernel @large(%out: memref<i32>, %i: index, %j: index, %x: i32) {
  // expected-error @+1 {{local arrays, stacks and tiles need 16000 bytes, but this Vulkan driver allows 15200 ('small_stack')}}
  %own = sarek.local : memref<4000xi32>
  memref.store %x, %own[%i] : memref<4000xi32>
  %v = memref.load %own[%j] : memref<4000xi32>
  memref.store %v, %out[] : memref<i32>
}

// Two workarounds ask to hide this step, and two `xor`s would cancel.
// CHECK-LABEL: spirv.func @huge_step
// CHECK:       spirv.BitwiseXor
// CHECK-NOT:   spirv.BitwiseXor
// CHECK:       spirv.Store "PhysicalStorageBuffer"
sarek.kernel @huge_step(%out: memref<i64>, %begin: i64, %end: i64) {
  %step = arith.constant 6917529027641081857 : i64
  %last = scf.while (%i = %begin) : (i64) -> i64 {
    %more = arith.cmpi slt, %i, %end : i64
    scf.condition(%more) %i : i64
  } do {
  ^bb0(%i: i64):
    %next = arith.addi %i, %step : i64
    scf.yield %next : i64
  }
  memref.store %last, %out[] : memref<i64>
}
