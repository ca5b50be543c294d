// RUN: sarek-opt %s --sarek-flatten --canonicalize | FileCheck %s --implicit-check-not=sarek.check
// RUN: sarek-opt %s --sarek-flatten=checked --canonicalize | FileCheck %s --check-prefix=CHECKED

// CHECK-LABEL: @put
// CHECK-SAME: %[[DATA:[a-z0-9]*]]: memref<?xf32> {sarek.slot = #sarek.slot<data, 0, 0>}
// CHECK-SAME: %[[ROW:[a-z0-9]*]]: i64 {sarek.slot = #sarek.slot<scalar, 1, 0>}
// CHECK-SAME: %[[VALUE:[a-z0-9]*]]: f32 {sarek.slot = #sarek.slot<scalar, 1, 8>}
// CHECK: arith.muli %[[ROW]], %c8_i64
// CHECK: sarek.store %[[VALUE]], %[[DATA]]
// CHECKED: sarek.check bounds %{{.*}}, "axis 0"
// CHECKED: sarek.check bounds %{{.*}}, "axis 1"
// CHECKED: sarek.store
// EXAMPLE: --sarek-flatten --canonicalize
!Entry = !sarek.record<Entry, row: index, value: f32>
sarek.kernel @put(%matrix: memref<4x8xf32>, %entry: !Entry) {
  %row = sarek.get %entry["row"] : !Entry
  %value = sarek.get %entry["value"] : !Entry
  %column = sarek.thread_id x
  memref.store %value, %matrix[%row, %column] : memref<4x8xf32>
}
// END EXAMPLE
