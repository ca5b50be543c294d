// Every device refuses a barrier that some threads of a block might miss.

#include "Support.h"

namespace sarek::test {
namespace {

constexpr const char *kKernel = R"(
sarek.func @syncIf(%c: i1) {
  scf.if %c {
    sarek.barrier // in the helper
  }
}
sarek.func @choose(%c: i1) -> i1 {
  scf.if %c {
    sarek.return %true : i1
  }
  sarek.return %false : i1
}
sarek.kernel @k(%data: !ints, %n: i32) {
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  %varying = arith.cmpi slt, %id, %n : i32
  %uniform = arith.cmpi slt, %i0, %n : i32
  $BODY
  memref.store %i1, %data[%g] : !ints
})";

struct ConvergenceTest : DeviceTest {
  /// The error must be on the line that holds `culprit`. With these arguments
  /// all threads would agree, which must not change the verdict.
  void expectRefused(const std::string &body,
                     const std::string &culprit = "// refused",
                     const Fragments &notes = {"note"}) {
    SCOPED_TRACE(body);
    std::string source = substitute(kKernel, {{"BODY", body}});
    Fragments fragments = {locate(source, culprit), "error"};
    fragments.insert(fragments.end(), notes.begin(), notes.end());
    Array<int> data = upload(Ints(8, 0));
    for (int block : {8, 1})
      expectError(source, {1, block}, {data, 8}, {SAREK_ERROR_COMPILE},
                  fragments);
    expectEqual(data, Ints(8, 0));
  }

  /// `code` defines `%c`, which guards a barrier.
  static std::string guardBarrier(const std::string &code) {
    return code + "\nscf.if %c {\nsarek.barrier // refused\n}";
  }

  void expectAccepted(const std::string &body) {
    Array<int> data = upload(Ints(14, 0));
    launch(substitute(kKernel, {{"BODY", body}}), {2, 7}, {data, 3});
    expectEqual(data, Ints(14, 1));
  }
};

SAREK_TEST_F(ConvergenceTest, Convergence, EarlyReturnShowsTheRewrite) {
  expectRefused(R"(
  scf.if %varying {
  } else {
    sarek.return
  }
  sarek.barrier // refused)",
                "// refused",
                {"barrier may not be reached by every thread of the block",
                 "note: some threads return here", "note:", "global_id",
                 "keep all threads running"});
}

SAREK_TEST_F(ConvergenceTest, Convergence, EverySynchronizingOp) {
  for (std::string op : {"sarek.barrier", "sarek.superstep {}",
                         "%v = sarek.block_reduce add %n : i32",
                         "%v = sarek.block_scan add %n : i32"})
    expectRefused("scf.if %varying {\n" + op + " // refused\n}");
}

SAREK_TEST_F(ConvergenceTest, Convergence, VaryingLoops) {
  expectRefused(R"(
  scf.for %i = %id to %n step %n : i32 {
    sarek.barrier // refused
  })");
  expectRefused(R"(
  scf.while : () -> () {
    sarek.barrier // refused
    %stop = arith.xori %varying, %true : i1
    scf.condition(%stop)
  } do {
    scf.yield
  })");
  expectRefused(R"(
  sarek.loop {
    sarek.barrier // refused
    scf.if %varying {
      sarek.break
    }
  })");
  expectRefused(R"(
  sarek.loop (%i = %i0) : (i32) -> () {
    %done = arith.cmpi sge, %i, %n : i32
    scf.if %done {
      sarek.break
    }
    %next = arith.addi %i, %i1 : i32
    scf.if %varying {
      sarek.continue %next : i32
    }
    sarek.barrier // refused
    sarek.continue %next : i32
  })");
  expectRefused(R"(
  scf.for %i = %i0 to %n step %i1 : i32 {
    sarek.barrier // refused
    scf.if %varying {
      sarek.return
    }
  })");
  expectRefused(R"(
  scf.index_switch %g
  case 9 {
    scf.yield
  }
  default {
    sarek.barrier // refused
  })");
}

SAREK_TEST_F(ConvergenceTest, Convergence, FollowsValues) {
  for (
      const char *code : {
          R"(%v = memref.load %data[%g] : !ints
              %c = arith.trunci %v : i32 to i1)",
          R"(%v = sarek.atomic add %data[%c0], %i0 : !ints
              %c = arith.trunci %v : i32 to i1)",
          R"(%v = sarek.atomic load %data[%c0] : !ints
              %c = arith.trunci %v : i32 to i1)",
          R"(%v = sarek.thread_id y
              %c = arith.cmpi eq, %v, %c0 : index)",
          R"(%v = sarek.warp_id
              %c = arith.cmpi eq, %v, %c0 : index)",
          R"(%v = sarek.block_scan add %n : i32
              %c = arith.trunci %v : i32 to i1)",
          R"(%c = scf.if %varying -> i1 {
                scf.yield %true : i1
              } else {
                scf.yield %false : i1
              })",
          R"(%c = scf.for %i = %id to %n step %n iter_args(%p = %true) -> i1 : i32 {
                scf.yield %false : i1
              })",
          R"(%c, %d = scf.for %i = %i0 to %n step %i1
                  iter_args(%p = %true, %q = %true) -> (i1, i1) : i32 {
                scf.yield %q, %varying : i1, i1
              })",
          R"(%cell = sarek.local : memref<i1>
              memref.store %varying, %cell[] : memref<i1>
              %c = memref.load %cell[] : memref<i1>)",
          R"(%cell = memref.alloca() : memref<i1>
              memref.store %true, %cell[] : memref<i1>
              scf.if %varying {
                memref.store %false, %cell[] : memref<i1>
              }
              %c = memref.load %cell[] : memref<i1>)",
          R"(%own = memref.subview %data[%g] [1] [1]
                  : !ints to memref<i32, strided<[], offset: ?>>
              %v = memref.load %own[] : memref<i32, strided<[], offset: ?>>
              %c = arith.trunci %v : i32 to i1)",
          R"(%pair = sarek.pack %varying, %n : !sarek.tuple<i1, i32>
              %c = sarek.get %pair[0] : !sarek.tuple<i1, i32>)",
          "%c = sarek.call @choose(%varying) : (i1) -> i1"})
    expectRefused(guardBarrier(code));
}

SAREK_TEST_F(ConvergenceTest, Convergence, FollowsCalls) {
  expectRefused("sarek.call @syncIf(%varying) : (i1) -> ()",
                "// in the helper");
  expectRefused(R"(
  scf.if %varying {
    sarek.call @syncIf(%uniform) : (i1) -> ()
  })",
                "// in the helper");
}

SAREK_TEST_F(ConvergenceTest, Convergence, AcceptsWhatIsUniform) {
  std::string body;
  for (const char *code : {
           R"(%v = sarek.block_id x : i32
              %c = arith.trunci %v : i32 to i1)",
           R"(%v = memref.load %data[%c0] : !ints
              %zero = arith.muli %v, %i0 : i32
              %c = arith.cmpi eq, %zero, %i0 : i32)",
           R"(%v = sarek.block_reduce max %id : i32
              %c = arith.trunci %v : i32 to i1)",
           R"(%c = scf.if %varying -> i1 {
                scf.yield %uniform : i1
              } else {
                scf.yield %uniform : i1
              })",
           R"(%cell = sarek.local : memref<i1>
              memref.store %uniform, %cell[] : memref<i1>
              %c = memref.load %cell[] : memref<i1>)",
           R"(%other = sarek.call @choose(%varying) : (i1) -> i1
              %c = sarek.call @choose(%uniform) : (i1) -> i1)"})
    body += "scf.if %uniform {\n" + guardBarrier(code) + "\n}\n";
  // One block, as the load would race with the stores of another.
  Array<int> data = upload(Ints(7, 0));
  launch(substitute(kKernel, {{"BODY", body}}), {1, 7}, {data, 3});
  expectEqual(data, Ints(7, 1));
}

SAREK_TEST_F(ConvergenceTest, Convergence, AcceptsFencesUnderAnyControl) {
  expectAccepted(R"(
  scf.if %varying {
    sarek.fence block
    sarek.fence device
  }
  sarek.call @syncIf(%uniform) : (i1) -> ())");
}

} // namespace
} // namespace sarek::test
