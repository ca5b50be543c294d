// With ptxas 13.0, part of a warp runs ahead of a loop with an atomic, and overwrites
// a register that the rest still needs, unless a warp barrier follows the loop. The bug
// depends on how registers are allocated, so the kernel is long. It runs on CUDA where
// SAREK_TEST_REQUIRE names that, and elsewhere on OpenCL.

// RUN: %replay %if cuda %{ cuda %} %else %{ opencl %} %s --grid=3,2,1 --block=64 \
// RUN:   --plan=threads=2 --arg=zeros:1152 --arg=zeros:1152 --arg=zeros:16 \
// RUN:   --arg=%S/Inputs/nvidia-split-warp-in.npy --arg=zeros:384 \
// RUN:   --arg=%S/Inputs/nvidia-split-warp-numbers.npy \
// RUN:   --arg=%S/Inputs/nvidia-split-warp-records.npy \
// RUN:   --arg=%S/Inputs/nvidia-split-warp-edges.npy --arg=6

!pair = !sarek.record<T3404776517, m0: f32, m1: f64>
!strided = memref<?x2xi64, strided<[?, ?], offset: ?>>
!shared = memref<128xi32, #gpu.address_space<workgroup>>

sarek.func private @f23<T: float>(%arg0: !sarek.var<T>, %arg1: !sarek.var<T>, %arg2: i32) -> !sarek.var<T> max_depth 9 {
  %0 = sarek.binary min %arg0, %arg1 : !sarek.var<T>
  %1 = sarek.compare ne %0, %arg1 : !sarek.var<T>
  %c0_i32 = arith.constant 0 : i32
  %2 = arith.cmpi sle, %arg2, %c0_i32 : i32
  %3 = arith.ori %1, %2 : i1
  scf.if %3 {
    sarek.return %0 : !sarek.var<T>
  }
  %c1_i32 = arith.constant 1 : i32
  %4 = arith.subi %arg2, %c1_i32 : i32
  %5 = sarek.call @f23(%arg1, %0, %4) : (!sarek.var<T>, !sarek.var<T>, i32) -> !sarek.var<T>
  sarek.return %5 : !sarek.var<T>
}
sarek.func private @f109(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi32>, %arg3: memref<?xi32>, %arg4: memref<?xi32>, %arg5: !strided, %arg6: memref<?x2x!pair>, %arg7: memref<?xf32>, %arg8: i32, %arg9: !shared, %arg10: memref<4xi32>, %arg11: i32, %arg12: i32) -> i32 {
  %0 = sarek.thread_id x : i32
  %1 = sarek.block_id x : i32
  %2 = sarek.block_id y : i32
  %c0_i32 = arith.constant 0 : i32
  %3 = sarek.global_id x : i32
  %c3_i32 = arith.constant 3 : i32
  %4 = arith.muli %2, %c3_i32 : i32
  %5 = arith.addi %4, %1 : i32
  %c64_i32 = arith.constant 64 : i32
  %6 = arith.muli %5, %c64_i32 : i32
  %7 = arith.addi %c0_i32, %0 : i32
  %8 = arith.addi %6, %7 : i32
  %c4095_i32 = arith.constant 4095 : i32
  %9 = arith.index_cast %c4095_i32 : i32 to index
  %10 = memref.load %arg3[%9] : memref<?xi32>
  %11 = arith.index_cast %8 : i32 to index
  %c1 = arith.constant 1 : index
  %12 = memref.load %arg5[%11, %c1] : !strided
  %c1_i64 = arith.constant 1 : i64
  %13 = arith.minui %12, %c1_i64 : i64
  %c0 = arith.constant 0 : index
  memref.store %13, %arg5[%11, %c0] : !strided
  %14 = arith.trunci %13 : i64 to i32
  %c1_i32 = arith.constant 1 : i32
  %15 = arith.addi %14, %c1_i32 : i32
  %16 = arith.remui %arg8, %c3_i32 : i32
  %c384_i32 = arith.constant 384 : i32
  %17 = arith.muli %16, %c384_i32 : i32
  %18 = arith.addi %17, %8 : i32
  %19 = arith.index_cast %18 : i32 to index
  %20 = memref.load %arg0[%19] : memref<?xi32>
  %c31_i32 = arith.constant 31 : i32
  %21 = arith.muli %20, %c31_i32 : i32
  %22 = arith.addi %21, %15 : i32
  memref.store %22, %arg0[%19] : memref<?xi32>
  %23 = sarek.local : memref<2xi64>
  %c2_i32 = arith.constant 2 : i32
  %24 = arith.remui %8, %c2_i32 : i32
  %25 = arith.index_cast %24 : i32 to index
  memref.store %13, %23[%25] : memref<2xi64>
  %26 = arith.remui %3, %c2_i32 : i32
  %27 = arith.index_cast %26 : i32 to index
  %28 = memref.load %23[%27] : memref<2xi64>
  %29 = arith.trunci %28 : i64 to i32
  %30 = arith.addi %29, %c1_i32 : i32
  %31 = arith.index_cast %30 : i32 to index
  memref.store %c0_i32, %arg10[%31] : memref<4xi32>
  %32 = sarek.call @f110(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %c0_i32, %10) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
  sarek.return %32 : i32
}
sarek.func private @f110(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi32>, %arg3: memref<?xi32>, %arg4: memref<?xi32>, %arg5: !strided, %arg6: memref<?x2x!pair>, %arg7: memref<?xf32>, %arg8: i32, %arg9: !shared, %arg10: memref<4xi32>, %arg11: i32, %arg12: i32) -> i32 {
  %0 = sarek.thread_id x : i32
  %1 = sarek.block_id x : i32
  %2 = sarek.block_id y : i32
  %c0_i32 = arith.constant 0 : i32
  %c3_i32 = arith.constant 3 : i32
  %3 = arith.muli %2, %c3_i32 : i32
  %4 = arith.addi %3, %1 : i32
  %c64_i32 = arith.constant 64 : i32
  %5 = arith.muli %4, %c64_i32 : i32
  %6 = arith.addi %c0_i32, %0 : i32
  %7 = arith.addi %5, %6 : i32
  %c5_i32 = arith.constant 5 : i32
  %8 = arith.andi %0, %c3_i32 : i32
  %9 = arith.andi %arg12, %c3_i32 : i32
  %10 = arith.cmpi sge, %8, %9 : i32
  scf.if %10 {
    %c384_i32_0 = arith.constant 384 : i32
    %52 = arith.muli %1, %c384_i32_0 : i32
    %53 = arith.addi %52, %7 : i32
    %54 = arith.index_cast %53 : i32 to index
    %55 = memref.load %arg1[%54] : memref<?xi32>
    %c31_i32_1 = arith.constant 31 : i32
    %56 = arith.muli %55, %c31_i32_1 : i32
    %57 = arith.addi %56, %0 : i32
    memref.store %57, %arg1[%54] : memref<?xi32>
    sarek.return %2 : i32
  }
  %c189_i32 = arith.constant 189 : i32
  %11 = arith.addi %7, %c189_i32 : i32
  %c255_i32 = arith.constant 255 : i32
  %12 = arith.andi %11, %c255_i32 : i32
  %13 = arith.index_cast %12 : i32 to index
  %14 = memref.load %arg7[%13] : memref<?xf32>
  %15 = arith.extf %14 : f32 to f64
  %cst = arith.constant 0.000000e+00 : f64
  %16 = arith.cmpf ueq, %15, %cst : f64
  %17 = sarek.pack %c0_i32, %16 : !sarek.tuple<i32, i1>
  %c84_i32 = arith.constant 84 : i32
  %18 = arith.addi %c5_i32, %c84_i32 : i32
  %19 = arith.index_cast %18 : i32 to index
  %20 = memref.load %arg7[%19] : memref<?xf32>
  %21 = arith.fptosi %20 : f32 to i32
  %22 = math.absi %21 : i32
  %23 = sarek.set %22, %17[0] : !sarek.tuple<i32, i1>
  %24 = sarek.get %23[0] : !sarek.tuple<i32, i1>
  %25 = sarek.get %23[1] : !sarek.tuple<i32, i1>
  %26 = arith.extsi %25 : i1 to i32
  %c31_i32 = arith.constant 31 : i32
  %27 = arith.muli %24, %c31_i32 : i32
  %28 = arith.addi %27, %26 : i32
  %c1_i32 = arith.constant 1 : i32
  %29 = arith.addi %28, %c1_i32 : i32
  %30 = arith.remui %arg8, %c3_i32 : i32
  %c384_i32 = arith.constant 384 : i32
  %31 = arith.muli %30, %c384_i32 : i32
  %32 = arith.addi %31, %7 : i32
  %33 = arith.index_cast %32 : i32 to index
  %34 = memref.load %arg1[%33] : memref<?xi32>
  %35 = arith.muli %34, %c31_i32 : i32
  %36 = arith.addi %35, %29 : i32
  memref.store %36, %arg1[%33] : memref<?xi32>
  %37 = arith.index_cast %7 : i32 to index
  %c0 = arith.constant 0 : index
  %38 = memref.load %arg6[%37, %c0] : memref<?x2x!pair>
  %39 = sarek.get %38["m1"] : !pair
  %c92_i32 = arith.constant 92 : i32
  %40 = arith.addi %2, %c92_i32 : i32
  %41 = arith.andi %40, %c255_i32 : i32
  %42 = arith.index_cast %41 : i32 to index
  %43 = memref.load %arg7[%42] : memref<?xf32>
  %44 = arith.extf %43 : f32 to f64
  %45 = arith.subf %44, %39 : f64
  %46 = sarek.set %45, %38["m1"] : !pair
  %47 = arith.andi %7, %c1_i32 : i32
  %48 = arith.index_cast %47 : i32 to index
  memref.store %46, %arg6[%37, %48] : memref<?x2x!pair>
  %49 = arith.muli %arg12, %c31_i32 : i32
  %50 = arith.addi %49, %arg12 : i32
  %true = arith.constant true
  scf.if %true {
    sarek.return %50 : i32
  }
  %51 = sarek.call @f109(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %c0_i32, %50) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
  sarek.return %51 : i32
}
sarek.func private @f556(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi32>, %arg3: memref<?xi32>, %arg4: memref<?xi32>, %arg5: !strided, %arg6: memref<?x2x!pair>, %arg7: memref<?xf32>, %arg8: i32, %arg9: !shared, %arg10: memref<4xi32>, %arg11: i32, %arg12: i32) -> i32 {
  %0 = sarek.thread_id x : i32
  %1 = sarek.block_id x : i32
  %2 = sarek.block_id y : i32
  %c0_i32 = arith.constant 0 : i32
  %c3_i32 = arith.constant 3 : i32
  %3 = arith.muli %2, %c3_i32 : i32
  %4 = arith.addi %3, %1 : i32
  %c64_i32 = arith.constant 64 : i32
  %5 = arith.muli %4, %c64_i32 : i32
  %6 = arith.addi %c0_i32, %0 : i32
  %7 = arith.addi %5, %6 : i32
  %8 = arith.andi %arg8, %c3_i32 : i32
  %9 = arith.index_cast %8 : i32 to index
  %10 = memref.load %arg10[%9] : memref<4xi32>
  %c1_i32 = arith.constant 1 : i32
  %11 = arith.andi %arg8, %c1_i32 : i32
  %c6_i32 = arith.constant 6 : i32
  %12 = arith.addi %11, %c6_i32 : i32
  %13 = arith.index_cast %12 : i32 to index
  %14 = sarek.atomic max %arg2[%13], %10 : memref<?xi32>
  %false = arith.constant false
  %15 = arith.select %false, %arg0, %arg1 : memref<?xi32>
  %16 = arith.index_cast %7 : i32 to index
  %c384 = arith.constant 384 : index
  %subview = memref.subview %15[%16] [2] [%c384] : memref<?xi32> to memref<2xi32, strided<[?], offset: ?>>
  %17 = arith.index_cast %11 : i32 to index
  %18 = memref.load %subview[%17] : memref<2xi32, strided<[?], offset: ?>>
  %c31_i32 = arith.constant 31 : i32
  %19 = arith.muli %18, %c31_i32 : i32
  memref.store %19, %subview[%17] : memref<2xi32, strided<[?], offset: ?>>
  %20 = arith.muli %arg12, %c31_i32 : i32
  %21 = arith.addi %20, %0 : i32
  %22 = arith.cmpi sle, %arg11, %c0_i32 : i32
  scf.if %22 {
    sarek.return %21 : i32
  }
  %23 = arith.subi %arg11, %c1_i32 : i32
  %24 = sarek.call @f557(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %23, %21) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
  sarek.return %24 : i32
}
sarek.func private @f557(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi32>, %arg3: memref<?xi32>, %arg4: memref<?xi32>, %arg5: !strided, %arg6: memref<?x2x!pair>, %arg7: memref<?xf32>, %arg8: i32, %arg9: !shared, %arg10: memref<4xi32>, %arg11: i32, %arg12: i32) -> i32 {
  %0 = sarek.thread_id x : i32
  %1 = sarek.block_id x : i32
  %c0_i32 = arith.constant 0 : i32
  %2 = sarek.block_id y : i32
  %c3_i32 = arith.constant 3 : i32
  %3 = arith.muli %2, %c3_i32 : i32
  %4 = arith.addi %3, %1 : i32
  %c64_i32 = arith.constant 64 : i32
  %5 = arith.muli %4, %c64_i32 : i32
  %6 = arith.addi %c0_i32, %0 : i32
  %7 = arith.addi %5, %6 : i32
  %c1_i32 = arith.constant 1 : i32
  %8 = arith.andi %arg8, %c1_i32 : i32
  %c7_i32 = arith.constant 7 : i32
  %9 = arith.andi %0, %c7_i32 : i32
  %10 = arith.cmpi sgt, %8, %9 : i32
  scf.if %10 {
    %38 = arith.remui %2, %c3_i32 : i32
    %c384_i32_0 = arith.constant 384 : i32
    %39 = arith.muli %38, %c384_i32_0 : i32
    %40 = arith.addi %39, %7 : i32
    %41 = arith.index_cast %40 : i32 to index
    %42 = memref.load %arg0[%41] : memref<?xi32>
    %c31_i32_1 = arith.constant 31 : i32
    %43 = arith.muli %42, %c31_i32_1 : i32
    %44 = arith.addi %43, %arg12 : i32
    memref.store %44, %arg0[%41] : memref<?xi32>
    sarek.return %c0_i32 : i32
  }
  %c182_i32 = arith.constant 182 : i32
  %11 = arith.addi %7, %c182_i32 : i32
  %c255_i32 = arith.constant 255 : i32
  %12 = arith.andi %11, %c255_i32 : i32
  %13 = arith.index_cast %12 : i32 to index
  %14 = memref.load %arg7[%13] : memref<?xf32>
  %c224_i32 = arith.constant 224 : i32
  %15 = arith.index_cast %c224_i32 : i32 to index
  %16 = memref.load %arg7[%15] : memref<?xf32>
  %17 = arith.cmpf uno, %14, %14 : f32
  %cst = arith.constant 4.70197796E-38 : f32
  %18 = arith.select %17, %cst, %14 : f32
  %19 = math.copysign %16, %18 : f32
  %20 = arith.sitofp %7 : i32 to f32
  %21 = arith.maximumf %19, %20 : f32
  %22 = math.sqrt %21 : f32
  %23 = arith.cmpf uno, %22, %22 : f32
  %24 = arith.select %23, %cst, %22 : f32
  %25 = arith.bitcast %24 : f32 to i32
  %26 = arith.addi %25, %c1_i32 : i32
  %c384_i32 = arith.constant 384 : i32
  %27 = arith.muli %1, %c384_i32 : i32
  %28 = arith.addi %27, %7 : i32
  %29 = arith.index_cast %28 : i32 to index
  %30 = memref.load %arg0[%29] : memref<?xi32>
  %c31_i32 = arith.constant 31 : i32
  %31 = arith.muli %30, %c31_i32 : i32
  %32 = arith.addi %31, %26 : i32
  memref.store %32, %arg0[%29] : memref<?xi32>
  %33 = arith.muli %arg12, %c31_i32 : i32
  %34 = arith.addi %33, %26 : i32
  %35 = arith.cmpi sle, %arg11, %c0_i32 : i32
  scf.if %35 {
    sarek.return %34 : i32
  }
  %36 = arith.subi %arg11, %c1_i32 : i32
  %37 = sarek.call @f556(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %36, %34) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
  sarek.return %37 : i32
}
sarek.func private @f65(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi32>, %arg3: memref<?xi32>, %arg4: memref<?xi32>, %arg5: !strided, %arg6: memref<?x2x!pair>, %arg7: memref<?xf32>, %arg8: i32, %arg9: !shared, %arg10: memref<4xi32>, %arg11: i32, %arg12: i32) -> i32 {
  %0 = sarek.thread_id x : i32
  %1 = sarek.block_id x : i32
  %c0_i32 = arith.constant 0 : i32
  %2 = sarek.block_id y : i32
  %c3_i32 = arith.constant 3 : i32
  %3 = arith.muli %2, %c3_i32 : i32
  %4 = arith.addi %3, %1 : i32
  %c64_i32 = arith.constant 64 : i32
  %5 = arith.muli %4, %c64_i32 : i32
  %6 = arith.addi %c0_i32, %0 : i32
  %7 = arith.addi %5, %6 : i32
  %c5_i32 = arith.constant 5 : i32
  %8 = arith.remui %arg8, %c3_i32 : i32
  %c384_i32 = arith.constant 384 : i32
  %9 = arith.muli %8, %c384_i32 : i32
  %10 = arith.addi %9, %7 : i32
  %11 = arith.index_cast %10 : i32 to index
  %12 = memref.load %arg1[%11] : memref<?xi32>
  %c31_i32 = arith.constant 31 : i32
  %13 = arith.muli %12, %c31_i32 : i32
  %14 = arith.addi %13, %7 : i32
  memref.store %14, %arg1[%11] : memref<?xi32>
  %15 = arith.andi %arg8, %c3_i32 : i32
  %c93_i32 = arith.constant 93 : i32
  %16 = arith.addi %arg12, %c93_i32 : i32
  %c255_i32 = arith.constant 255 : i32
  %17 = arith.andi %16, %c255_i32 : i32
  %18 = arith.index_cast %17 : i32 to index
  %19 = memref.load %arg7[%18] : memref<?xf32>
  %20 = arith.fptoui %19 : f32 to i8
  %21:2 = scf.for %arg13 = %c0_i32 to %15 step %c3_i32 iter_args(%arg14 = %arg12, %arg15 = %20) -> (i32, i8)  : i32 {
    %c1_i32_0 = arith.constant 1 : i32
    %32 = sarek.call @f109(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %c1_i32_0, %c0_i32) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
    %33 = arith.index_cast %7 : i32 to index
    %34 = memref.load %arg1[%33] : memref<?xi32>
    %35 = arith.muli %34, %c31_i32 : i32
    %36 = arith.addi %35, %32 : i32
    memref.store %36, %arg1[%33] : memref<?xi32>
    %37 = arith.cmpi ult, %c0_i32, %arg8 : i32
    %38:2 = scf.if %37 -> (i32, !sarek.record<T1979664616, m0: i64, m1: i64>) {
      %c0 = arith.constant 0 : index
      %70 = sarek.load_member %arg6[%33, %c0]["m0"] : memref<?x2x!pair>
      %cst = arith.constant 0x7FBFFFFF : f32
      %71 = arith.subf %70, %cst : f32
      %72 = arith.andi %2, %c1_i32_0 : i32
      %73 = arith.index_cast %72 : i32 to index
      sarek.store_member %71, %arg6[%33, %73]["m0"] : memref<?x2x!pair>
      %74 = arith.cmpf uno, %71, %71 : f32
      %cst_1 = arith.constant 4.70197796E-38 : f32
      %75 = arith.select %74, %cst_1, %71 : f32
      %76 = arith.bitcast %75 : f32 to i32
      %77 = arith.addi %76, %c1_i32_0 : i32
      %78 = memref.load %arg0[%11] : memref<?xi32>
      %79 = arith.muli %78, %c31_i32 : i32
      %80 = arith.addi %79, %77 : i32
      memref.store %80, %arg0[%11] : memref<?xi32>
      %c172_i32 = arith.constant 172 : i32
      %81 = arith.addi %0, %c172_i32 : i32
      %82 = arith.index_cast %81 : i32 to index
      %83 = memref.load %arg7[%82] : memref<?xf32>
      %84 = arith.fptosi %83 : f32 to i64
      %c4503599627370495_i64 = arith.constant 4503599627370495 : i64
      %85 = sarek.pack %84, %c4503599627370495_i64 : !sarek.record<T1979664616, m0: i64, m1: i64>
      scf.yield %32, %85 : i32, !sarek.record<T1979664616, m0: i64, m1: i64>
    } else {
      %c768_i32 = arith.constant 768 : i32
      %70 = arith.addi %7, %c768_i32 : i32
      %71 = arith.index_cast %70 : i32 to index
      memref.store %arg11, %arg0[%71] : memref<?xi32>
      %c0_i64 = arith.constant 0 : i64
      %72 = arith.extsi %32 : i32 to i64
      %73 = sarek.pack %c0_i64, %72 : !sarek.record<T1979664616, m0: i64, m1: i64>
      scf.yield %c0_i32, %73 : i32, !sarek.record<T1979664616, m0: i64, m1: i64>
    }
    %39 = sarek.get %38#1["m0"] : !sarek.record<T1979664616, m0: i64, m1: i64>
    %c32_i64 = arith.constant 32 : i64
    %40 = arith.shrui %39, %c32_i64 : i64
    %41 = arith.trunci %40 : i64 to i32
    %42 = arith.trunci %39 : i64 to i32
    %43 = arith.muli %41, %c31_i32 : i32
    %44 = arith.addi %43, %42 : i32
    %45 = sarek.get %38#1["m1"] : !sarek.record<T1979664616, m0: i64, m1: i64>
    %46 = arith.shrui %45, %c32_i64 : i64
    %47 = arith.trunci %46 : i64 to i32
    %48 = arith.trunci %45 : i64 to i32
    %49 = arith.muli %47, %c31_i32 : i32
    %50 = arith.addi %49, %48 : i32
    %51 = arith.muli %44, %c31_i32 : i32
    %52 = arith.addi %51, %50 : i32
    %53 = arith.addi %52, %c1_i32_0 : i32
    %54 = arith.remui %c5_i32, %c3_i32 : i32
    %55 = arith.muli %54, %c384_i32 : i32
    %56 = arith.addi %55, %7 : i32
    %57 = arith.index_cast %56 : i32 to index
    %58 = memref.load %arg0[%57] : memref<?xi32>
    %59 = arith.muli %58, %c31_i32 : i32
    %60 = arith.addi %59, %53 : i32
    memref.store %60, %arg0[%57] : memref<?xi32>
    %61 = arith.andi %32, %c3_i32 : i32
    %62 = sarek.call @f556(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %61, %38#0) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
    %63 = memref.load %arg0[%57] : memref<?xi32>
    %64 = arith.muli %63, %c31_i32 : i32
    %65 = arith.addi %64, %62 : i32
    memref.store %65, %arg0[%57] : memref<?xi32>
    %c1_i8 = arith.constant 1 : i8
    %66 = arith.addi %arg15, %c1_i8 : i8
    %67 = arith.cmpi ule, %66, %c1_i8 : i8
    %c3_i8 = arith.constant 3 : i8
    %68 = arith.select %67, %c3_i8, %arg15 : i8
    %69 = arith.ceildivui %arg15, %68 : i8
    scf.yield %c0_i32, %69 : i32, i8
  }
  %22 = arith.extui %21#1 : i8 to i32
  %c1_i32 = arith.constant 1 : i32
  %23 = arith.addi %22, %c1_i32 : i32
  %24 = memref.load %arg1[%11] : memref<?xi32>
  %25 = arith.muli %24, %c31_i32 : i32
  %26 = arith.addi %25, %23 : i32
  memref.store %26, %arg1[%11] : memref<?xi32>
  %27 = arith.muli %arg12, %c31_i32 : i32
  %28 = arith.addi %27, %7 : i32
  %29 = arith.cmpi sle, %arg11, %c0_i32 : i32
  scf.if %29 {
    sarek.return %28 : i32
  }
  %30 = arith.subi %arg11, %c1_i32 : i32
  %31 = sarek.call @f66(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %30, %28) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
  sarek.return %31 : i32
}
sarek.func private @f66(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi32>, %arg3: memref<?xi32>, %arg4: memref<?xi32>, %arg5: !strided, %arg6: memref<?x2x!pair>, %arg7: memref<?xf32>, %arg8: i32, %arg9: !shared, %arg10: memref<4xi32>, %arg11: i32, %arg12: i32) -> i32 {
  %0 = sarek.block_id x : i32
  %c31_i32 = arith.constant 31 : i32
  %1 = arith.muli %arg12, %c31_i32 : i32
  %2 = arith.addi %1, %0 : i32
  %c0_i32 = arith.constant 0 : i32
  %3 = arith.cmpi sle, %arg11, %c0_i32 : i32
  scf.if %3 {
    sarek.return %2 : i32
  }
  %c1_i32 = arith.constant 1 : i32
  %4 = arith.subi %arg11, %c1_i32 : i32
  %5 = sarek.call @f65(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9, %arg10, %4, %2) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
  sarek.return %5 : i32
}
sarek.kernel @reproducer(%arg0: memref<?xi32>, %arg1: memref<?xi32>, %arg2: memref<?xi32>, %arg3: memref<?xi32>, %arg4: memref<?xi32>, %arg5: !strided, %arg6: memref<?x2x!pair>, %arg7: memref<?xf32>, %arg8: i32) {
  %0 = sarek.shared : !shared
  %1 = sarek.local : memref<4xi32>
  %c0 = arith.constant 0 : index
  memref.store %arg8, %1[%c0] : memref<4xi32>
  %c1 = arith.constant 1 : index
  memref.store %arg8, %1[%c1] : memref<4xi32>
  %c2_i32 = arith.constant 2 : i32
  %2 = arith.index_cast %c2_i32 : i32 to index
  memref.store %arg8, %1[%2] : memref<4xi32>
  %c3_i32 = arith.constant 3 : i32
  %3 = arith.index_cast %c3_i32 : i32 to index
  memref.store %arg8, %1[%3] : memref<4xi32>
  %4 = sarek.thread_id x : i32
  %5 = sarek.block_id x : i32
  %6 = sarek.block_id y : i32
  %7 = sarek.global_id x : i32
  %c0_i32 = arith.constant 0 : i32
  %8 = arith.muli %6, %c3_i32 : i32
  %9 = arith.addi %8, %5 : i32
  %c64_i32 = arith.constant 64 : i32
  %10 = arith.muli %9, %c64_i32 : i32
  %11 = arith.addi %c0_i32, %4 : i32
  %12 = arith.addi %10, %11 : i32
  %c5_i32 = arith.constant 5 : i32
  %c140_i32 = arith.constant 140 : i32
  %13 = arith.index_cast %c140_i32 : i32 to index
  %14 = memref.load %arg7[%13] : memref<?xf32>
  %c175_i32 = arith.constant 175 : i32
  %15 = arith.addi %4, %c175_i32 : i32
  %16 = arith.index_cast %15 : i32 to index
  %17 = memref.load %arg7[%16] : memref<?xf32>
  %c7_i32 = arith.constant 7 : i32
  %18 = arith.andi %7, %c7_i32 : i32
  %19 = sarek.call @f23<f32>(%14, %17, %18) : (f32, f32, i32) -> f32
  %20 = arith.cmpf uno, %19, %19 : f32
  %cst = arith.constant 4.70197796E-38 : f32
  %21 = arith.select %20, %cst, %19 : f32
  %22 = arith.bitcast %21 : f32 to i32
  %c1_i32 = arith.constant 1 : i32
  %23 = arith.addi %22, %c1_i32 : i32
  %cst_0 = arith.constant 2.560000e+02 : f16
  %24 = arith.cmpf uno, %cst_0, %cst_0 : f16
  %cst_1 = arith.constant 2.443790e-04 : f16
  %25 = arith.select %24, %cst_1, %cst_0 : f16
  %26 = arith.bitcast %25 : f16 to i16
  %27 = arith.extui %26 : i16 to i32
  %28 = arith.addi %27, %c1_i32 : i32
  %29 = arith.andi %23, %c3_i32 : i32
  %30 = sarek.call @f65(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %0, %1, %29, %28) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, memref<?xi32>, !strided, memref<?x2x!pair>, memref<?xf32>, i32, !shared, memref<4xi32>, i32, i32) -> i32
  %31 = arith.index_cast %12 : i32 to index
  %32 = memref.load %arg0[%31] : memref<?xi32>
  %c31_i32 = arith.constant 31 : i32
  %33 = arith.muli %32, %c31_i32 : i32
  %34 = arith.addi %33, %30 : i32
  memref.store %34, %arg0[%31] : memref<?xi32>
  %35 = sarek.shared : !shared
  %36 = arith.index_cast %11 : i32 to index
  memref.store %c0_i32, %35[%36] : !shared
  sarek.barrier
  %37 = sarek.atomic add %35[%c1], %c1_i32 : !shared
  sarek.barrier
  %38 = memref.load %35[%36] : !shared
  %c191_i32 = arith.constant 191 : i32
  %39 = arith.addi %38, %c191_i32 : i32
  %c255_i32 = arith.constant 255 : i32
  %40 = arith.andi %39, %c255_i32 : i32
  %41 = arith.index_cast %40 : i32 to index
  %42 = memref.load %arg7[%41] : memref<?xf32>
  %43 = arith.fptoui %42 : f32 to i64
  %c128_i64 = arith.constant 128 : i64
  %44 = arith.andi %43, %c128_i64 : i64
  %c92_i32 = arith.constant 92 : i32
  %45 = arith.addi %c5_i32, %c92_i32 : i32
  %46 = arith.index_cast %45 : i32 to index
  %47 = memref.load %arg7[%46] : memref<?xf32>
  %48 = arith.fptoui %47 : f32 to i64
  %low, %high = arith.mului_extended %44, %48 : i64
  %49 = arith.fptosi %cst_0 : f16 to i64
  %c1_i64 = arith.constant 1 : i64
  %50 = arith.addi %high, %c1_i64 : i64
  %51 = arith.cmpi ule, %50, %c1_i64 : i64
  %c3_i64 = arith.constant 3 : i64
  %52 = arith.select %51, %c3_i64, %high : i64
  %53 = arith.ceildivsi %49, %52 : i64
  %54 = arith.trunci %53 : i64 to i32
  %55 = arith.addi %54, %c1_i32 : i32
  %56 = arith.remui %6, %c3_i32 : i32
  %c384_i32 = arith.constant 384 : i32
  %57 = arith.muli %56, %c384_i32 : i32
  %58 = arith.addi %57, %12 : i32
  %59 = arith.index_cast %58 : i32 to index
  %60 = memref.load %arg1[%59] : memref<?xi32>
  %61 = arith.muli %60, %c31_i32 : i32
  %62 = arith.addi %61, %55 : i32
  memref.store %62, %arg1[%59] : memref<?xi32>
  %63 = memref.load %arg1[%31] : memref<?xi32>
  %64 = arith.muli %63, %c31_i32 : i32
  %65 = arith.addi %64, %c1_i32 : i32
  memref.store %65, %arg1[%31] : memref<?xi32>
  %66 = memref.load %arg0[%31] : memref<?xi32>
  %67 = arith.muli %66, %c31_i32 : i32
  %68 = arith.addi %67, %c1_i32 : i32
  memref.store %68, %arg0[%31] : memref<?xi32>
  %69 = arith.remui %c5_i32, %c3_i32 : i32
  %70 = arith.muli %69, %c384_i32 : i32
  %71 = arith.addi %70, %12 : i32
  %72 = arith.index_cast %71 : i32 to index
  %73 = memref.load %arg0[%72] : memref<?xi32>
  %74 = arith.muli %73, %c31_i32 : i32
  %75 = arith.addi %74, %c1_i32 : i32
  memref.store %75, %arg0[%72] : memref<?xi32>
}
