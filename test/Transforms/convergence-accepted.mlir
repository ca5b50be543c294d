// RUN: sarek-opt %s --sarek-check-convergence | FileCheck %s

// The check leaves the module as it was.
// CHECK-LABEL: @varying_continue
// CHECK: sarek.continue
sarek.kernel @varying_continue(%n: i32) {
  %t = sarek.thread_id x : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  sarek.loop (%i = %zero) : (i32) -> () {
    %done = arith.cmpi sge, %i, %n : i32
    scf.if %done {
      sarek.break
    }
    sarek.barrier
    %idle = arith.cmpi slt, %t, %i : i32
    scf.if %idle {
      %skipped = arith.addi %i, %one : i32
      sarek.continue %skipped : i32
    }
    %next = arith.addi %i, %one : i32
    sarek.continue %next : i32
  }
}

// CHECK-LABEL: @uniform_return_and_load
sarek.kernel @uniform_return_and_load(%skip: memref<?xi1>) {
  %block = sarek.block_id x
  %skipped = memref.load %skip[%block] : memref<?xi1>
  scf.if %skipped {
    sarek.return
  }
  sarek.barrier
}

// CHECK-LABEL: @promise
sarek.kernel @promise(%flags: memref<?xi1>) {
  %t = sarek.thread_id x
  %flag = memref.load %flags[%t] : memref<?xi1>
  %all = sarek.assume_uniform %flag : i1
  scf.if %all {
    sarek.barrier
  }
}

// A varying return ends the helper, and not the kernel.
sarek.func private @pair(%t: index, %n: index) -> !sarek.tuple<index, index> {
  %low = arith.cmpi slt, %t, %n : index
  %pair = sarek.pack %t, %n : !sarek.tuple<index, index>
  scf.if %low {
    sarek.return %pair : !sarek.tuple<index, index>
  }
  sarek.return %pair : !sarek.tuple<index, index>
}

// CHECK-LABEL: @uniform_member
sarek.kernel @uniform_member(%n: index) {
  %t = sarek.thread_id x
  %pair = sarek.call @pair(%t, %n) : (index, index) -> !sarek.tuple<index, index>
  %trips = sarek.get %pair[1] : !sarek.tuple<index, index>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %i = %zero to %trips step %one {
    sarek.barrier
  }
}
