// Misplaced exits, and malformed loops and formats.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics

sarek.func @f(%n: i32) {
  // expected-error @below {{gives ('i32'), but the function returns ()}}
  sarek.return %n : i32
}

// -----

sarek.func @f(%c: i1) {
  // expected-note @below {{every thread must reach the barrier that ends this superstep}}
  sarek.superstep {
    scf.if %c {
      // expected-error @below {{'sarek.return' op cannot leave a superstep}}
      sarek.return
    }
  }
}

// -----

sarek.func @f() {
  sarek.loop {
    // expected-note @below {{every thread must reach the barrier that ends this superstep}}
    sarek.superstep {
      // expected-error @below {{'sarek.break' op cannot leave a superstep}}
      sarek.break
    }
  }
}

// -----

sarek.func @f() {
  sarek.loop {
    // expected-note @below {{every thread must reach the barrier that ends this superstep}}
    sarek.superstep {
      // expected-error @below {{'sarek.continue' op cannot leave a superstep}}
      sarek.continue
    }
  }
}

// -----

func.func @f() {
  // expected-error @below {{must be in a 'sarek.kernel' or 'sarek.func', with only branches and loops around it}}
  sarek.return
  return
}

// -----

sarek.func @f() {
  // expected-error @below {{must be in a 'sarek.loop', with only branches between the two}}
  sarek.break
}

// -----

sarek.func @f(%n: index) {
  sarek.loop {
    scf.for %i = %n to %n step %n {
      // expected-error @below {{must be in a 'sarek.loop', with only branches between the two}}
      sarek.continue
    }
  }
}

// -----

sarek.func @f(%n: i32) {
  %r = sarek.loop : () -> f32 {
    // expected-error @below {{gives ('i32'), but the loop's results are ('f32')}}
    sarek.break %n : i32
  }
}

// -----

sarek.func @f(%n: i32) {
  sarek.loop (%i = %n) : (i32) -> () {
    // expected-error @below {{gives (), but the loop carries ('i32')}}
    sarek.continue
  }
}

// -----

sarek.func @f(%n: i32) {
  %r = sarek.superstep -> f32 {
    // expected-error @below {{gives ('i32'), but the enclosing op's results are ('f32')}}
    sarek.yield %n : i32
  }
}

// -----

sarek.func @f(%n: i32) {
  // expected-error @below {{needs one region argument for each initial value}}
  "sarek.loop"(%n) ({
    sarek.break
  }) : (i32) -> ()
}

// -----

sarek.func @f(%c: i1) {
  // expected-error @below {{carries values, so every path through its body must end in 'sarek.continue'}}
  sarek.loop (%d = %c) : (i1) -> () {
    scf.if %d {
      sarek.break
    }
  }
}

// -----

sarek.func @f(%n: i64) {
  // expected-error @below {{has the unknown conversion '%l'; use one of}}
  sarek.printf "%ld", %n : i64
}

// -----

sarek.func @f() {
  // expected-error @below {{has the unknown conversion '%'}}
  sarek.printf "100%"
}

// -----

sarek.func @f(%n: i32) {
  // expected-error @below {{has 2 conversions, but 1 values}}
  sarek.printf "%d %d", %n : i32
}

// -----

sarek.func @f(%n: i32) {
  // expected-error @below {{cannot print 'i32' with '%f'}}
  sarek.printf "%f", %n : i32
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @below {{cannot print 'f32' with '%x'}}
  sarek.printf "%x", %x : f32
}
