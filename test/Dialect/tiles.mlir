// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --emit-bytecode | sarek-opt | FileCheck %s

// CHECK-LABEL: @memory
sarek.func @memory(%a: memref<?x?xi8>, %i: index, %j: index, %fill: i8) {
  // CHECK: %[[T:.*]] = sarek.tile_load %arg0[%arg1, %arg2] : memref<?x?xi8> -> !sarek.tile<128x64xi8>
  %t = sarek.tile_load %a[%i, %j] : memref<?x?xi8> -> !sarek.tile<128x64xi8>
  // CHECK: sarek.tile_load %arg0[%arg1, %arg2] fill %arg3 : memref<?x?xi8> -> !sarek.tile<1x3xui8>
  %u = sarek.tile_load %a[%i, %j] fill %fill : memref<?x?xi8> -> !sarek.tile<1x3xui8>
  // CHECK: sarek.tile_store %[[T]], %arg0[%arg2, %arg1] : !sarek.tile<128x64xi8> -> memref<?x?xi8>
  sarek.tile_store %t, %a[%j, %i] : !sarek.tile<128x64xi8> -> memref<?x?xi8>
}

// CHECK-LABEL: @values
sarek.func @values(%a: !sarek.tile<4x8xbf16>, %x: f32) {
  // CHECK: %[[FULL:.*]] = sarek.tile_full %arg1 : !sarek.tile<4x4xf32>
  %full = sarek.tile_full %x : !sarek.tile<4x4xf32>
  // CHECK: %[[IOTA:.*]] = sarek.tile_iota 1 : !sarek.tile<1x4xi32>
  %iota = sarek.tile_iota 1 : !sarek.tile<1x4xi32>
  // CHECK: %[[B:.*]] = sarek.tile_transpose %arg0 : !sarek.tile<4x8xbf16> -> !sarek.tile<8x4xbf16>
  %b = sarek.tile_transpose %a : !sarek.tile<4x8xbf16> -> !sarek.tile<8x4xbf16>
  // CHECK: %[[C:.*]] = sarek.tile_matmul %arg0, %[[B]], %[[FULL]] : !sarek.tile<4x8xbf16>, !sarek.tile<8x4xbf16> -> !sarek.tile<4x4xf32>
  %c = sarek.tile_matmul %a, %b, %full
      : !sarek.tile<4x8xbf16>, !sarek.tile<8x4xbf16> -> !sarek.tile<4x4xf32>
  // CHECK: sarek.tile_reduce max %[[C]] axis 0 : !sarek.tile<4x4xf32> -> !sarek.tile<1x4xf32>
  %most = sarek.tile_reduce max %c axis 0 : !sarek.tile<4x4xf32> -> !sarek.tile<1x4xf32>
  // CHECK: sarek.tile_map(%[[C]], %[[IOTA]]) : (!sarek.tile<4x4xf32>, !sarek.tile<1x4xi32>) -> !sarek.tile<4x4xi1> {
  // CHECK-NEXT: ^bb0(%[[E:.*]]: f32, %{{.*}}: i32):
  // CHECK-NEXT: %[[LESS:.*]] = arith.cmpf olt, %[[E]], %arg1
  // CHECK-NEXT: sarek.yield %[[LESS]] : i1
  %mask = sarek.tile_map(%c, %iota)
      : (!sarek.tile<4x4xf32>, !sarek.tile<1x4xi32>) -> !sarek.tile<4x4xi1> {
  ^bb0(%e: f32, %j: i32):
    %less = arith.cmpf olt, %e, %x : f32
    sarek.yield %less : i1
  }
}

// CHECK-LABEL: @generic<T: any>(%arg0: !sarek.tile<512x512x!sarek.var<T>>)
sarek.func @generic<T: any>(%t: !sarek.tile<512x512x!sarek.var<T>>) {
}

// CHECK-LABEL: @flat
sarek.func @flat(%a: memref<?xf32>, %m: i64, %n: i64, %valid: i1, %x: f32) {
  // CHECK: %[[T:.*]] = sarek.tile_read %arg0[%arg1] size[%arg1, %arg2] stride[%arg2, %arg1] at[%arg1, %arg1] if %arg3 fill %arg4 : memref<?xf32>, f32 -> !sarek.tile<2x3xf32>
  %t = sarek.tile_read %a[%m] size [%m, %n] stride [%n, %m] at [%m, %m]
      if %valid fill %x : memref<?xf32>, f32 -> !sarek.tile<2x3xf32>
  // CHECK: sarek.tile_write %[[T]], %arg0[%arg2] size[%arg1, %arg2] stride[%arg2, %arg1] at[%arg2, %arg2] if %arg3 : !sarek.tile<2x3xf32> -> memref<?xf32>
  sarek.tile_write %t, %a[%n] size [%m, %n] stride [%n, %m] at [%n, %n]
      if %valid : !sarek.tile<2x3xf32> -> memref<?xf32>
}

// CHECK-LABEL: @warp
sarek.func @warp(%a: f16, %b: f16, %c: f32) {
  // CHECK: %{{.*}}:4 = sarek.warp_matmul %arg0, {{.*}}, %arg1, %arg2, %arg2, %arg2, %arg2 : (f16, {{.*}}, f32) -> (f32, f32, f32, f32)
  %d:4 = sarek.warp_matmul %a, %a, %a, %a, %a, %a, %a, %a, %b, %b, %b, %b, %c, %c, %c, %c
      : (f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f32, f32, f32, f32)
      -> (f32, f32, f32, f32)
}
