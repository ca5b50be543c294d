// The code keeps clear of what NVIDIA's compilers get wrong. The conformance
// suite checks the values, where there is such a GPU.

// RUN: split-file %s %t
// RUN: sarek-translate --sarek-to-ptx %t/negate.mlir \
// RUN:   | FileCheck %s --check-prefix=NEGATE-PTX --implicit-check-not='{{(neg|abs|sub).s16}}'
// RUN: sarek-translate --sarek-to-opencl %t/negate.mlir | FileCheck %s --check-prefix=NEGATE-CL
// RUN: sarek-opt --sarek-lower-to-spirv %t/negate.mlir | FileCheck %s --check-prefix=NEGATE-SPV

// RUN: sarek-translate --sarek-to-ptx %t/wide.mlir \
// RUN:   | FileCheck %s --check-prefix=WIDE-PTX --implicit-check-not='{{abs.s|shl.b64.*(31|%r[0-9]+);|-2147483648}}'
// RUN: sarek-translate --sarek-to-opencl %t/wide.mlir \
// RUN:   | FileCheck %s --check-prefix=WIDE -DKERNEL=void -DHIDDEN=get_global_offset
// RUN: sarek-opt --sarek-lower-to-spirv %t/wide.mlir \
// RUN:   | FileCheck %s --check-prefix=WIDE -DKERNEL=spirv.func -DHIDDEN=BitwiseXor

// RUN: sarek-translate --sarek-to-ptx %t/loops.mlir \
// RUN:   | FileCheck %s --check-prefix=LOOPS -DKERNEL=.entry -DHIDDEN=dynamic_smem_size
// RUN: sarek-translate --sarek-to-opencl %t/loops.mlir \
// RUN:   | FileCheck %s --check-prefix=LOOPS -DKERNEL=void -DHIDDEN=get_global_offset
// RUN: sarek-opt --sarek-lower-to-spirv %t/loops.mlir \
// RUN:   | FileCheck %s --check-prefix=LOOPS -DKERNEL=spirv.func -DHIDDEN=BitwiseXor

//--- negate.mlir
// NEGATE-PTX: abs.s32 wide0, wide0; cvt.u16.u32
// NEGATE-CL:  const ushort {{.*}} ^ (uint)get_global_offset(0);
// NEGATE-CL:  (float)as_double({{.*}} ^ (uint)get_global_offset(0));
// NEGATE-SPV: [[ABS:%[0-9]+]] = spirv.GL.SAbs {{.*}} : i16
// NEGATE-SPV: spirv.BitwiseXor [[ABS]],
// NEGATE-SPV: spirv.BitwiseXor {{.*}} : i64
// NEGATE-SPV: spirv.FConvert {{.*}} : f64 to f32
sarek.kernel @negate(%wide: memref<i32>, %float: memref<f32>, %x: i16, %y: f64) block [1, 1, 1] {
  %size = math.absi %x : i16
  %extended = arith.extsi %size : i16 to i32
  memref.store %extended, %wide[] : memref<i32>
  %narrow = arith.truncf %y : f64 to f32
  memref.store %narrow, %float[] : memref<f32>
}

//--- wide.mlir
// WIDE-PTX: .entry magnitude
// WIDE-PTX: max.s64
// WIDE:     [[KERNEL]] {{.*}}magnitude
// WIDE:     [[HIDDEN]]
sarek.kernel @magnitude(%out: memref<i64>, %x: i64) block [1, 1, 1] {
  %r = math.absi %x : i64
  memref.store %r, %out[] : memref<i64>
}

// WIDE-PTX: .entry choice
// WIDE-PTX: max.s64
// WIDE:     [[KERNEL]] {{.*}}choice
// WIDE:     [[HIDDEN]]
sarek.kernel @choice(%out: memref<i64>, %x: i64) block [1, 1, 1] {
  %zero = arith.constant 0 : i64
  %below = arith.cmpi slt, %x, %zero : i64
  %negated = arith.subi %zero, %x : i64
  %r = arith.select %below, %negated, %x : i64
  memref.store %r, %out[] : memref<i64>
}

// WIDE-PTX: .entry product
// WIDE-PTX: shf.l.clamp.b32 high, low, high, 31;
// WIDE:     [[KERNEL]] {{.*}}product
// WIDE:     [[HIDDEN]]
sarek.kernel @product(%out: memref<i64>, %x: i64) block [1, 1, 1] {
  %factor = arith.constant 0x80000000 : i64
  %r = arith.muli %x, %factor : i64
  memref.store %r, %out[] : memref<i64>
}

// WIDE-PTX: .entry counted
// WIDE-PTX: shf.l.clamp.b32 high, low, high, %r
// WIDE:     [[KERNEL]] {{.*}}counted
// WIDE:     [[HIDDEN]]
sarek.kernel @counted(%out: memref<i64>, %x: i64, %count: i64) block [1, 1, 1] {
  %r = arith.shli %x, %count : i64
  memref.store %r, %out[] : memref<i64>
}

// WIDE-PTX: .entry origin
// WIDE:     [[KERNEL]] {{.*}}origin
// WIDE:     [[HIDDEN]]
sarek.kernel @origin(%out: memref<i64>, %x: i64) block [1, 1, 1] {
  %origin = arith.constant 0x7ffffffffffffff : i64
  %r = arith.subi %x, %origin : i64
  memref.store %r, %out[] : memref<i64>
}

// WIDE-PTX: .entry usual
// WIDE-PTX: shl.b64 {{.*}}, 30;
// WIDE:     [[KERNEL]] {{.*}}usual
// WIDE-NOT: [[HIDDEN]]
sarek.kernel @usual(%out: memref<i64>, %x: i64) block [1, 1, 1] {
  %count = arith.constant 30 : i64
  %r = arith.shli %x, %count : i64
  memref.store %r, %out[] : memref<i64>
}

// WIDE-PTX: .entry widened
// WIDE-PTX: shl.b32 {{.*}}, 31;
// WIDE:     [[KERNEL]] {{.*}}widened
// WIDE-NOT: [[HIDDEN]]
sarek.kernel @widened(%out: memref<i64>, %x: i32) block [1, 1, 1] {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %count = arith.constant 31 : i32
  %next = arith.addi %x, %one : i32
  %fits = arith.cmpi ult, %next, %two : i32
  scf.if %fits {
    %shifted = arith.shli %x, %count : i32
    %r = arith.extsi %shifted : i32 to i64
    memref.store %r, %out[] : memref<i64>
  }
}

//--- loops.mlir
// LOOPS:     [[KERNEL]] {{.*}}towards
// LOOPS-NOT: [[HIDDEN]]
sarek.kernel @towards(%out: memref<?xi32>, %begin: index, %end: index) block [1, 1, 1] {
  %step = arith.constant 3 : index
  %seven = arith.constant 7 : i32
  sarek.loop (%i = %begin) : (index) -> () {
    %done = arith.cmpi ule, %end, %i : index
    scf.if %done {
      sarek.break
    }
    memref.store %seven, %out[%i] : memref<?xi32>
    %next = arith.addi %i, %step : index
    sarek.continue %next : index
  }
}

// LOOPS: [[KERNEL]] {{.*}}away
// LOOPS: [[HIDDEN]]
sarek.kernel @away(%out: memref<?xi32>, %begin: index, %end: index) block [1, 1, 1] {
  %step = arith.constant 3 : index
  %seven = arith.constant 7 : i32
  sarek.loop (%i = %begin) : (index) -> () {
    %done = arith.cmpi ule, %end, %i : index
    scf.if %done {
      sarek.break
    }
    memref.store %seven, %out[%i] : memref<?xi32>
    %next = arith.subi %i, %step : index
    sarek.continue %next : index
  }
}

// LOOPS: [[KERNEL]] {{.*}}huge
// LOOPS: [[HIDDEN]]
sarek.kernel @huge(%out: memref<i32>, %begin: i32, %end: i32) block [1, 1, 1] {
  %step = arith.constant 0x30000000 : i32
  %last = scf.while (%i = %begin) : (i32) -> i32 {
    %more = arith.cmpi ult, %i, %end : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %step : i32
    scf.yield %next : i32
  }
  memref.store %last, %out[] : memref<i32>
}

// LOOPS: [[KERNEL]] {{.*}}far
// LOOPS: [[HIDDEN]]
sarek.kernel @far(%out: memref<i32>, %begin: i32, %end: i32) block [1, 1, 1] {
  %step = arith.constant 3 : i32
  %last = scf.while (%i = %begin) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %end : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %step : i32
    scf.yield %next : i32
  }
  memref.store %last, %out[] : memref<i32>
}
