// Round trips of types and attributes.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

// CHECK: @variables<T: any, "odd name": any>(!sarek.var<T>, memref<?x!sarek.var<"odd name">>)
sarek.func private @variables<T, "odd name">(!sarek.var<T>, memref<?x!sarek.var<"odd name">>)

// CHECK: @tuple(!sarek.tuple<i1, index, bf16, complex<f32>, !sarek.tuple<ui64>>)
sarek.func private @tuple(!sarek.tuple<i1, index, bf16, complex<f32>, !sarek.tuple<ui64>>)

// CHECK: @array(!sarek.array<2 x !sarek.array<3 x f16>>)
sarek.func private @array(!sarek.array<2x!sarek.array<3 x f16>>)

// CHECK: @record(memref<?x!sarek.record<Point, x: f32, "odd name": ui8>>)
sarek.func private @record(memref<?x!sarek.record<"Point", x: f32, "odd name": ui8>>)

// CHECK: @variant(memref<!sarek.variant<Shape, box: !sarek.tuple<f32, f32>, empty>>)
sarek.func private @variant(memref<!sarek.variant<Shape, box: !sarek.tuple<f32, f32>, empty>>)

// CHECK-LABEL: sarek.kernel @attributes(
// CHECK-SAME: memref<?xi8> {sarek.unsigned}
// CHECK-SAME: {sarek.align = 16 : i64, sarek.noalias, sarek.slot = #sarek.slot<data, 1, 0>}
// CHECK-SAME: {sarek.slot = #sarek.slot<grid_base, 0, 2>}
sarek.kernel @attributes(
    %a: memref<?xi8> {sarek.unsigned},
    %b: memref<?xf32> {sarek.slot = #sarek.slot<data, 1, 0>, sarek.noalias, sarek.align = 16},
    %n: i32 {sarek.slot = #sarek.slot<grid_base, 0, 2>}) {
  // CHECK: } {sarek.unroll = 4 : i64}
  scf.for %i = %n to %n step %n : i32 {
  } {sarek.unroll = 4}
}
