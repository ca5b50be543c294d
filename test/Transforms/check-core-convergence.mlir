// RUN: sarek-opt %s --split-input-file --sarek-flatten --sarek-check-core-convergence \
// RUN:   --verify-diagnostics -o /dev/null
// RUN: not sarek-opt %s --split-input-file --sarek-check-core-convergence 2>&1 | FileCheck %s

// The pass refuses a kernel that has not been flattened.
// CHECK: error: argument 0 {{.*}} core form

// EXAMPLE: --sarek-flatten --sarek-check-core-convergence
sarek.kernel @own_trips(%zero: i32, %one: i32) {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %t = sarek.thread_id x : i32
  // expected-note @+1 {{threads may leave this loop at different times}}
  scf.for %i = %zero to %t step %one : i32 {
    // expected-error @+1 {{barrier may not be reached by every thread of the block}}
    sarek.barrier
  }
}
// END EXAMPLE

// -----

// The threads of a block agree on its id.
sarek.kernel @block_trips(%zero: i32, %one: i32) {
  %b = sarek.block_id x : i32
  scf.for %i = %zero to %b step %one : i32 {
    sarek.barrier
  }
}

// -----

// Each member of a tuple is judged by itself.
sarek.kernel @member(%c: i1) {
  %t = sarek.thread_id x : i32
  %pair = sarek.pack %t, %c : !sarek.tuple<i32, i1>
  %same = sarek.get %pair[1] : !sarek.tuple<i32, i1>
  scf.if %same {
    sarek.barrier
  }
}
