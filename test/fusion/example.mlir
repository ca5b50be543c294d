// The smallest fusion: two maps over arrays of a fixed size.
// RUN: sarek-opt %s --sarek-fuse=remarks=false 2>&1 | FileCheck %s --implicit-check-not=remark

// CHECK-LABEL: sarek.kernel private @"square+square"
// CHECK: %[[X:.*]] = memref.load
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: %[[FOURTH:.*]] = arith.mulf %[[SQUARE]], %[[SQUARE]]
// CHECK-NEXT: memref.store %[[FOURTH]]
// CHECK-LABEL: sarek.pipeline @fourth_power
// CHECK: sarek.disjoint
// CHECK: sarek.launch @"square+square"
// EXAMPLE: --sarek-fuse
!v = memref<64xf32>
sarek.kernel @square(%out: !v, %in: !v) block [64, 1, 1] {
  %i = sarek.global_id x
  %x = memref.load %in[%i] : !v
  %square = arith.mulf %x, %x : f32
  memref.store %square, %out[%i] : !v
}
sarek.pipeline @fourth_power(%out: !v, %in: !v) {
  %squares = sarek.temp : !v
  sarek.launch @square grid [1] (%squares, %in) : !v, !v
  sarek.launch @square grid [1] (%out, %squares) : !v, !v
}
// END EXAMPLE
