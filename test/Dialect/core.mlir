// Round trips of the ops that the compiler makes.
// RUN: sarek-opt %s | sarek-opt | FileCheck %s
// RUN: sarek-opt %s --mlir-print-op-generic | sarek-opt | FileCheck %s

// CHECK-LABEL: sarek.func @accesses
// CHECK-SAME: (%[[B:.*]]: memref<?xi8>, %[[I:.*]]: i64, %[[IS:.*]]: vector<4xi64>, %[[MASK:.*]]: vector<4xi1>)
sarek.func @accesses(%b: memref<?xi8>, %i: i64, %is: vector<4xi64>, %mask: vector<4xi1>) {
  // CHECK-NEXT: %[[X:.*]] = sarek.load %[[B]][%[[I]] : i64] : memref<?xi8> -> f32
  // CHECK-NEXT: sarek.store %[[X]], %[[B]][%[[I]] : i64] : f32 -> memref<?xi8>
  // CHECK-NEXT: %[[XS:.*]] = sarek.load %[[B]][%[[IS]] : vector<4xi64>] if(%[[MASK]] : vector<4xi1>) : memref<?xi8> -> vector<4xf32>
  // CHECK-NEXT: sarek.store %[[XS]], %[[B]][%[[I]] : i64] if(%[[MASK]] : vector<4xi1>) : vector<4xf32> -> memref<?xi8>
  // CHECK-NEXT: sarek.table dense<[2, 3, 5]> : tensor<3xi32> as memref<3xi32>
  %x = sarek.load %b[%i : i64] : memref<?xi8> -> f32
  sarek.store %x, %b[%i : i64] : f32 -> memref<?xi8>
  %xs = sarek.load %b[%is : vector<4xi64>] if (%mask : vector<4xi1>) : memref<?xi8> -> vector<4xf32>
  sarek.store %xs, %b[%i : i64] if (%mask : vector<4xi1>) : vector<4xf32> -> memref<?xi8>
  %primes = sarek.table dense<[2, 3, 5]> : tensor<3xi32> as memref<3xi32>
}

// CHECK-LABEL: sarek.func @others
// CHECK-SAME: (%[[C:.*]]: i1, %[[N:.*]]: i32, %[[X:.*]]: f32)
sarek.func @others(%c: i1, %n: i32, %x: f32) {
  // CHECK-NEXT: %[[W:.*]] = sarek.widen %[[N]]
  // CHECK-NEXT: sarek.approx exp2 flush %[[X]]
  // CHECK-NEXT: sarek.approx rcp %[[X]]
  // CHECK-NEXT: sarek.check bounds %[[C]], "axis 0" (%[[W]], %[[W]])
  // CHECK-NEXT: sarek.check division %[[C]], ""{{$}}
  %w = sarek.widen %n
  %0 = sarek.approx exp2 flush %x
  %1 = sarek.approx rcp %x
  sarek.check bounds %c, "axis 0" (%w, %w)
  sarek.check division %c, ""

  // CHECK-NEXT: sarek.native uniform "reverse"(%[[N]]) {cuda = "brev.b32 $0, $1;"} : (i32) -> i32 {
  // CHECK-NEXT: sarek.yield %[[N]] : i32
  %2 = sarek.native uniform "reverse"(%n) {cuda = "brev.b32 $0, $1;"} : (i32) -> i32 {
    sarek.yield %n : i32
  }
  // CHECK: sarek.threads %[[N]] to %[[N]] {
  // CHECK-NEXT: sarek.thread_id x : i32
  sarek.threads %n to %n {
    %t = sarek.thread_id x : i32
  }
}

// CHECK-LABEL: sarek.func @unwrap
sarek.func @unwrap(%v: !sarek.variant<Maybe, none, some: f32>) {
  // CHECK-NEXT: sarek.unwrap %{{.*}} : {{.*}}<Maybe, none, some: f32> -> f32
  %tag, %x = sarek.unwrap %v : !sarek.variant<Maybe, none, some: f32> -> f32
}
