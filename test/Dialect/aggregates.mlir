// Round trips of the ops on tuples, records, arrays and variants.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

!Row = !sarek.array<2 x f32>
!Body = !sarek.record<Body, at: !Row, kind: ui8>
!Shape = !sarek.variant<Shape, circle: f32, "odd name": ui8, empty>

// CHECK-LABEL: sarek.kernel @members
// CHECK-SAME: (%[[M:.*]]: memref<{{.*}}>, %[[X:.*]]: f32, %[[K:.*]]: i8, %[[I:.*]]: index)
sarek.kernel @members(%m: memref<?x?x!Body>, %x: f32, %k: i8, %i: index) {
  // CHECK-NEXT: %[[ROW:.*]] = sarek.pack %[[X]], %[[X]] : !sarek.array<2 x f32>
  // CHECK-NEXT: %[[BODY:.*]] = sarek.pack %[[ROW]], %[[K]] : !sarek.record<Body,
  // CHECK-NEXT: sarek.get %[[BODY]]["at", 1] : !sarek.record<Body,
  // CHECK-NEXT: sarek.set %[[X]], %[[BODY]]["at", %[[I]]] : !sarek.record<Body,
  // CHECK-NEXT: sarek.load_member %[[M]][%[[I]], %[[I]]]["at", %[[I]]] : memref<?x?x!sarek.record
  // CHECK-NEXT: sarek.store_member %[[K]], %[[M]][%[[I]], %[[I]]]["kind"] {note} : memref<?x?x!sarek.record
  %row = sarek.pack %x, %x : !Row
  %body = sarek.pack %row, %k : !Body
  %0 = sarek.get %body["at", 1] : !Body
  %1 = sarek.set %x, %body["at", %i] : !Body
  %2 = sarek.load_member %m[%i, %i]["at", %i] : memref<?x?x!Body>
  sarek.store_member %k, %m[%i, %i]["kind"] {note} : memref<?x?x!Body>
}

// CHECK-LABEL: sarek.kernel @variants
// CHECK-SAME: (%[[X:.*]]: f32, %[[K:.*]]: i8)
sarek.kernel @variants(%x: f32, %k: i8) {
  // CHECK-NEXT: %[[V:.*]] = sarek.wrap "odd name"(%[[K]]) : !sarek.variant<Shape,
  // CHECK-NEXT: sarek.wrap empty : !sarek.variant<Shape,
  %v = sarek.wrap "odd name"(%k) : !Shape
  %w = sarek.wrap empty : !Shape

  // CHECK-NEXT: sarek.match %[[V]] : !sarek.variant<{{.*}}> -> f32
  // CHECK-NEXT: case circle(%[[R:.*]]) {
  // CHECK-NEXT:   sarek.yield %[[R]] : f32
  // CHECK-NEXT: }
  // CHECK-NEXT: default {
  // CHECK-NEXT:   sarek.yield %[[X]] : f32
  // CHECK-NEXT: }
  %r = sarek.match %v : !Shape -> f32
  case circle(%radius) {
    sarek.yield %radius : f32
  }
  default {
    sarek.yield %x : f32
  }

  // CHECK-NEXT: sarek.match
  // CHECK-NEXT: case empty {
  // CHECK-NEXT: }
  // CHECK-NEXT: case "odd name"(%{{.*}}) {
  // CHECK-NEXT: }
  // CHECK-NEXT: case circle(%{{.*}}) {
  sarek.match %w : !Shape
  case empty {}
  case "odd name"(%byte) {}
  case circle(%radius) {}
}
