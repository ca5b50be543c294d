// Malformed ops on tuples, records, arrays and variants.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics

sarek.func @f(%x: f32) {
  // expected-error @below {{expected a tuple, record or array, not 'f32'}}
  %p = sarek.pack %x : f32
}

// -----

!Point = !sarek.record<Point, x: f32, y: f32>
sarek.func @f(%x: f32) {
  // expected-error @below {{needs one value for each member of}}
  %p = "sarek.pack"(%x) : (f32) -> !Point
}

// -----

!Point = !sarek.record<Point, x: f32, y: f32>
sarek.func @f(%p: !Point) {
  // expected-error @below {{cannot take a member of 'f32'}}
  %v = sarek.get %p["x", 0] : !Point
}

// -----

!Point = !sarek.record<Point, x: f32, y: f32>
sarek.func @f(%p: !Point) {
  // expected-error @below {{has no field "z"}}
  %v = sarek.get %p["z"] : !Point
}

// -----

!Row = !sarek.array<2 x f32>
sarek.func @f(%r: !Row, %x: f32) {
  // expected-error @below {{has no member 2; it has 2}}
  %s = sarek.set %x, %r[2] : !Row
}

// -----

!Row = !sarek.array<2 x f32>
sarek.func @f(%r: !Row) {
  // expected-error @below {{has no member -1; it has 2}}
  %v = sarek.get %r[-1] : !Row
}

// -----

!Point = !sarek.record<Point, x: f32, y: f32>
sarek.func @f(%p: !Point, %i: index) {
  // expected-error @below {{only an array takes a run-time position}}
  %v = sarek.get %p[%i] : !Point
}

// -----

!Row = !sarek.array<2 x f32>
sarek.func @f(%r: !Row) {
  // expected-error @below {{needs one operand for each run-time position}}
  %v = "sarek.get"(%r) <{path = [unit]}> : (!Row) -> f32
}

// -----

!Row = !sarek.array<2 x f32>
sarek.func @f(%r: !Row) {
  // expected-error @below {{reaches a member of type 'f32', not 'i32'}}
  %v = "sarek.get"(%r) <{path = [0]}> : (!Row) -> i32
}

// -----

!Point = !sarek.record<Point, x: f32, y: f32>
sarek.func @f(%a: memref<?x?x!Point>, %i: index) {
  // expected-error @below {{needs 2 indices, but has 1}}
  %v = sarek.load_member %a[%i]["x"] : memref<?x?x!Point>
}

// -----

!Point = !sarek.record<Point, x: f32, y: f32>
sarek.func @f(%a: memref<!Point>, %i: index, %x: f32) {
  // expected-error @below {{needs 0 indices, but has 1}}
  sarek.store_member %x, %a[%i]["x"] : memref<!Point>
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f() {
  // expected-error @below {{variant "Shape" has no case "box"; its cases are "circle", "empty"}}
  %s = sarek.wrap box : !Shape
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f() {
  // expected-error @below {{needs the payload ('f32')}}
  %s = "sarek.wrap"() <{label = "circle"}> : () -> !Shape
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  sarek.match %s : !Shape
  // expected-error @below {{has no case "box"}}
  case box {}
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  sarek.match %s : !Shape
  // expected-error @below {{case "empty" has no payload}}
  case empty(%x) {}
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  sarek.match %s : !Shape
  // expected-error @below {{case "circle" has one payload}}
  case circle {}
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  // expected-error @below {{case "empty" has two arms}}
  sarek.match %s : !Shape
  case empty {}
  case empty {}
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  // expected-error @below {{the match does not cover case "circle"; add an arm for it, or 'default'}}
  sarek.match %s : !Shape
  case empty {}
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  // expected-error @below {{needs one arm for each label, and at most one more}}
  "sarek.match"(%s) <{labels = []}> ({
    sarek.yield
  }, {
    sarek.yield
  }) : (!Shape) -> ()
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  // expected-error @below {{passes no payload to its default arm}}
  "sarek.match"(%s) <{labels = []}> ({
  ^arm(%x: f32):
    sarek.yield
  }) : (!Shape) -> ()
}

// -----

!Shape = !sarek.variant<Shape, circle: f32, empty>
sarek.func @f(%s: !Shape) {
  // expected-error @below {{passes ('f32') to case "circle"}}
  "sarek.match"(%s) <{labels = ["circle"]}> ({
  ^arm(%n: i32):
    sarek.yield
  }, {
    sarek.yield
  }) : (!Shape) -> ()
}
