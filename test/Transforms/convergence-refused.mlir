// RUN: sarek-opt %s --split-input-file --sarek-check-convergence --verify-diagnostics

// EXAMPLE: --sarek-check-convergence
sarek.kernel @early_return(%n: index) {
  // expected-note @+1 {{the condition depends on 'global_id.x'}}
  %i = sarek.global_id x
  %outside = arith.cmpi sge, %i, %n : index
  scf.if %outside {
    // expected-note @+1 {{some threads return here}}
    sarek.return
  }
  // expected-note @unknown {{keep all threads running, and guard the accesses instead: 'if i < n: ...'}}
  // expected-error @+1 {{barrier may not be reached by every thread of the block}}
  sarek.barrier
}
// END EXAMPLE

// -----

sarek.kernel @branch(%n: index) {
  // expected-note @+1 {{the condition depends on 'thread_id.y'}}
  %t = sarek.thread_id y
  %low = arith.cmpi slt, %t, %n : index
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %low {
    // expected-error @+1 {{superstep may not be reached by every thread of the block}}
    sarek.superstep {
    }
  }
}

// -----

// The bound varies only from the second trip on.
sarek.kernel @carried(%n: i32) {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %t = sarek.thread_id x : i32
  // expected-note @+1 {{threads may leave this loop at different times}}
  %last = scf.while (%i = %n) : (i32) -> i32 {
    %more = arith.cmpi sle, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    // expected-error @+1 {{'block_reduce' may not be reached by every thread of the block}}
    %sum = sarek.block_reduce add %i : i32
    %next = arith.addi %sum, %t : i32
    scf.yield %next : i32
  }
}

// -----

sarek.kernel @varying_break(%flags: memref<?xi1>) {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %t = sarek.thread_id x
  sarek.loop {
    // expected-error @+1 {{barrier may not be reached}}
    sarek.barrier
    %done = memref.load %flags[%t] : memref<?xi1>
    scf.if %done {
      // expected-note @+1 {{some threads break here}}
      sarek.break
    }
  }
}

// -----

sarek.kernel @through_private_memory(%n: index) {
  // expected-note @+1 {{the variation passes through this array}}
  %cell = sarek.local : memref<i1>
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %t = sarek.thread_id x
  %true = arith.constant true
  %false = arith.constant false
  memref.store %false, %cell[] : memref<i1>
  %low = arith.cmpi slt, %t, %n : index
  scf.if %low {
    memref.store %true, %cell[] : memref<i1>
  }
  %flag = memref.load %cell[] : memref<i1>
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %flag {
    // expected-error @+1 {{barrier may not be reached}}
    sarek.barrier
  }
}

// -----

sarek.kernel @atomic(%counter: memref<i32>, %n: i32) {
  // expected-note @+1 {{the condition depends on the result of an atomic}}
  %ticket = sarek.atomic add %counter[], %n : memref<i32>
  %first = arith.cmpi eq, %ticket, %n : i32
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %first {
    // expected-error @+1 {{barrier may not be reached}}
    sarek.barrier
  }
}

// -----

func.func private @wait_if(%condition: i1) {
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %condition {
    // expected-error @+1 {{barrier may not be reached}}
    sarek.barrier
  }
  return
}

// Only the second call is wrong.
sarek.kernel @each_call(%uniform: i1, %n: index) {
  func.call @wait_if(%uniform) : (i1) -> ()
  // expected-note @+1 {{the condition depends on 'lane_id'}}
  %t = sarek.lane_id
  %low = arith.cmpi slt, %t, %n : index
  func.call @wait_if(%low) : (i1) -> ()
}

// -----

sarek.func private @clock() -> i1 intrinsic divergent {
  %true = arith.constant true
  sarek.return %true : i1
}

sarek.func private @meet() intrinsic synchronizing {
  sarek.barrier
}

sarek.kernel @user_intrinsics() {
  // expected-note @+1 {{the condition depends on 'clock'}}
  %late = sarek.call @clock() : () -> i1
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %late {
    // expected-error @+1 {{'meet' may not be reached by every thread of the block}}
    sarek.call @meet() : () -> ()
  }
}

// -----

// A name that the user gives to a location does not rename the op.
sarek.kernel @named_location() {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %t = sarek.thread_id x
  %zero = arith.constant 0 : index
  %first = arith.cmpi eq, %t, %zero : index
  // expected-note @+1 {{only some threads take this branch}}
  scf.if %first {
    // expected-error @unknown {{barrier may not be reached by every thread of the block}}
    sarek.barrier loc("sarek.kernel")
  }
}
