// Assertions and checks: what is reported, and what happens afterwards.

#include "Support.h"

namespace sarek::test {
namespace {

// Every key is 1, except that of thread (3, 1) in block 1, which is `bad`.
constexpr const char *kKernel = R"(
!Row = !sarek.array<4 x i32>
!matrix = memref<?x?xi32>
sarek.func @require(%ok: i1) {
  sarek.assert %ok, "in a helper"
}
sarek.kernel @faulty(%out: !ints, %keys: !ints, %table: !matrix) block [16, 4, 1] {
  %x = sarek.thread_id x
  %y = sarek.thread_id y
  %block = sarek.block_id x
  %rowStart = arith.muli %y, %c16 : index
  %t = arith.addi %rowStart, %x : index
  %base = arith.muli %block, %c64 : index
  %g = arith.addi %base, %t : index
  %key = memref.load %keys[%g] : !ints
  %at = arith.index_cast %key : i32 to index
  %ok = arith.cmpi eq, %key, %i1 : i32
  $BODY
  memref.store %key, %out[%g] : !ints
})";

struct FaultTest : DeviceTest {
  static constexpr int kThreads = 3 * 64, kCulprit = 64 + 16 + 3;

  /// The fault must be on the line marked "// faults". Then this shows that
  /// the device still works.
  void expectFault(const std::string &body, int bad, const std::string &message,
                   bool checked = true, const std::string &mark = "// faults") {
    SCOPED_TRACE(body);
    std::string source = substitute(kKernel, {{"BODY", body}});
    Kernel kernel = checked ? Kernel(source) : Kernel(source).unchecked();
    Ints keys(kThreads, 1);
    keys[kCulprit] = bad;
    Array<int> out = output<int>(kThreads), table = upload(Ints(20, 0));
    expectError(
        kernel, {3}, {out, upload(keys), table.as({4, 5})}, {SAREK_ERROR_FAULT},
        {locate(source, mark),
         ": error: " + message +
             ", in kernel 'faulty', block (1, 0, 0), thread (3, 1, 0)"});
    Ints stored = out.read();
    expectEqual<int>(Ints{stored[kCulprit]}, {kUnwritten});
    expectEqual(table, Ints(20, 0));

    keys[kCulprit] = 1;
    launch(kernel, {3}, {out, upload(keys), table.as({4, 5})});
    expectEqual(out, keys);
  }

  void expectAssertion(const std::string &body) {
    for (bool checked : {false, true})
      expectFault(
          substitute(body,
                     {{"ASSERT", "sarek.assert %ok, \"no 100%\" // faults"}}),
          0, "assertion failed: no 100%", checked);
  }

  /// `$LOAD` gives `%v`, which is 1 unless the load faults.
  void expectLoopToEnd(const std::string &body) {
    expectFault(
        substitute(body,
                   {{"LOAD", "%v = memref.load %keys[%at] : !ints // faults"}}),
        1000, "index 1000 is outside axis 0 of size 192");
  }
};

SAREK_TEST_F(FaultTest, Fault, Assertion) { expectAssertion("$ASSERT"); }

SAREK_TEST_F(FaultTest, Fault, AssertionInAHelper) {
  expectFault("sarek.call @require(%ok) : (i1) -> ()", 0,
              "assertion failed: in a helper", false, "in a helper");
}

SAREK_TEST_F(FaultTest, Fault, OnlyTheFirstIsReported) {
  expectAssertion(R"(
  $ASSERT
  sarek.assert %ok, "second")");
}

SAREK_TEST_F(FaultTest, Fault, BarriersAfterwardsDoNotHang) {
  expectAssertion(R"(
  sarek.superstep {
    $ASSERT
  })");
  expectAssertion(R"(
  $ASSERT
  %sum = sarek.block_reduce add %key : i32)");
}

// Only the faulting thread could end the loop.
SAREK_TEST_F(FaultTest, Fault, BlockLeavesALoopWithBarriers) {
  expectAssertion(R"(
  %flag = sarek.shared : memref<i1, #shared>
  sarek.superstep {
    memref.store %false, %flag[] : memref<i1, #shared>
  }
  sarek.loop {
    %leads = arith.cmpi eq, %t, %c19 : index
    scf.if %leads {
      $ASSERT
      memref.store %true, %flag[] : memref<i1, #shared>
    }
    sarek.barrier
    %done = memref.load %flag[] : memref<i1, #shared>
    sarek.barrier
    scf.if %done {
      sarek.break
    }
  })");
}

SAREK_TEST_F(FaultTest, Fault, ThreadLeavesItsOwnEndlessLoop) {
  expectAssertion(R"(
  sarek.loop {
    $ASSERT
    scf.if %ok {
      sarek.break
    }
  })");
  expectAssertion(R"(
  $ASSERT
  %end = scf.while (%v = %key) : (i32) -> i32 {
    %more = arith.cmpi slt, %v, %i100 : i32
    scf.condition(%more) %v : i32
  } do {
  ^body(%v: i32):
    %twice = arith.addi %v, %v : i32
    scf.yield %twice : i32
  }
  memref.store %end, %out[%g] : !ints)");
}

SAREK_TEST_F(FaultTest, Fault, WarpOpsAfterwardsDoNotHang) {
  expectAssertion(R"(
  $ASSERT
  %other = sarek.shuffle xor %key, %key : i32
  sarek.warp_barrier
  %sum = sarek.warp_reduce add %other : i32
  memref.store %sum, %out[%g] : !ints)");
  expectAssertion(R"(
  sarek.loop (%v = %i0) : (i32) -> () {
    $ASSERT
    %reached = arith.cmpi sgt, %v, %i3 : i32
    %done = sarek.vote all %reached
    scf.if %done {
      sarek.break
    }
    %w = arith.addi %v, %key : i32
    sarek.continue %w : i32
  })");
}

// The threads that loop are not the one that faults.
SAREK_TEST_F(FaultTest, Fault, LoopsOnAValueFromAnotherThreadEnd) {
  const std::string share = R"(
  %cell = sarek.shared : memref<i32, #shared>
  %leads = arith.cmpi eq, %t, %c19 : index
  scf.if %leads {
    $LOAD
    memref.store %v, %cell[] : memref<i32, #shared>
  }
  sarek.barrier
  %step = memref.load %cell[] : memref<i32, #shared>)";
  const std::string loop = R"(
  %end = scf.while (%sum = $FIRST) : (i32) -> i32 {
    %more = arith.cmpi slt, %sum, %i100 : i32
    scf.condition(%more) %sum : i32
  } do {
  ^body(%sum: i32):
    $MEET
    %next = arith.addi %sum, %step : i32
    scf.yield %next : i32
  }
  %done = arith.cmpi sge, %end, %i100 : i32
  scf.if %done {
    memref.store %key, %out[%g] : !ints
  })";
  for (const char *meet : {"", "sarek.barrier", "sarek.warp_barrier"})
    expectLoopToEnd(share +
                    substitute(loop, {{"FIRST", "%i0"}, {"MEET", meet}}));
  expectLoopToEnd(share + "\n%own = sarek.thread_id x : i32" +
                  substitute(loop, {{"FIRST", "%own"}, {"MEET", ""}}));
  expectLoopToEnd(
      R"(
  $LOAD
  %step = sarek.warp_reduce min %v : i32)" +
      substitute(loop, {{"FIRST", "%i0"}, {"MEET", "sarek.warp_barrier"}}));
}

SAREK_TEST_F(FaultTest, Fault, AHugeCountedLoopEnds) {
  expectFault(R"(
  %less = arith.subi %at, %c1 : index
  %trips = arith.shli %less, %c50 : index
  scf.for %k = %c4 to %trips step %c1 {
    memref.store %i0, %table[%k, %c0] : !matrix // faults
  })",
              2, "index 4 is outside axis 0 of size 4");
}

// Without checks, only the assertion keeps the load inside its array.
SAREK_TEST_F(FaultTest, Fault, AnAssertionGuardsWhatFollows) {
  expectAssertion(R"(
  $ASSERT
  %less = arith.subi %c1, %at : index
  %far = arith.shli %less, %c50 : index
  %v = memref.load %keys[%far] : !ints
  scf.for %k = %c0 to %far step %c1 {
    sarek.fence block
  }
  memref.store %v, %out[%g] : !ints)");
}

// The last index wraps back to the first.
SAREK_TEST_F(FaultTest, Fault, ViewWhoseLastIndexOverflows) {
  expectFault(R"(
  %less = arith.subi %at, %c1 : index
  %far = arith.shli %less, %c62 : index
  %count = arith.addi %far, %c1 : index
  %part = memref.subview %keys[0] [%count] [4] : !ints to memref<?xi32, strided<[4]>> // faults
  %v = memref.load %part[%less] : memref<?xi32, strided<[4]>>)",
              2, "index 9223372036854775807 is outside axis 0 of size 192");
}

// The element that these indices would reach lies within the buffer.
SAREK_TEST_F(FaultTest, Fault, IndexOutsideAnInnerAxis) {
  expectFault(R"(
  %v = arith.subi %key, %i1 : i32
  memref.store %v, %table[%c0, %at] : !matrix // faults)",
              5, "index 5 is outside axis 1 of size 5");
}

SAREK_TEST_F(FaultTest, Fault, UnusedLoadAtAWildIndex) {
  for (int bad : {-1, INT_MAX})
    expectFault("%v = memref.load %table[%at, %c0] : !matrix // faults", bad,
                "index " + std::to_string(bad) +
                    " is outside axis 0 of size 4");
}

SAREK_TEST_F(FaultTest, Fault, IndexPast32Bits) {
  expectFault(R"(
  %less = arith.subi %at, %c1 : index
  %far = arith.shli %less, %c32 : index
  %old = sarek.atomic add %table[%far, %c0], %i0 : !matrix // faults)",
              2, "index 4294967296 is outside axis 0 of size 4");
}

SAREK_TEST_F(FaultTest, Fault, IndexOutsideAnArrayOrView) {
  for (
      const char *body : {
          R"(%tile = sarek.shared : memref<4xi32, #shared>
              memref.store %i0, %tile[%at] : memref<4xi32, #shared> // faults)",
          R"(%own = sarek.local : memref<4xi32>
              memref.store %i0, %own[%at] : memref<4xi32> // faults)",
          R"(%part = memref.subview %keys[0] [4] [1] : !ints to memref<4xi32, strided<[1]>>
              %v = memref.load %part[%at] : memref<4xi32, strided<[1]>> // faults)",
          R"(%row = sarek.pack %i1, %i2, %i3, %key : !Row
              %v = sarek.get %row[%at] : !Row // faults)",
          R"(%own = sarek.local : memref<!Row>
              sarek.store_member %key, %own[][%at] : memref<!Row> // faults)"})
    expectFault(body, 4, "index 4 is outside axis 0 of size 4");
}

SAREK_TEST_F(FaultTest, Fault, DivisionByZero) {
  for (std::string op :
       {"arith.divsi %i7, %key : i32", "arith.remui %g, %at : index",
        "sarek.binary rem %i7, %key : ui32"})
    expectFault("%v = " + op + " // faults", 0, "integer division by zero");
}

SAREK_TEST(Fault, NoneUnderAFalseGuard) {
  constexpr const char *kSource = R"(
sarek.kernel @guarded(%out: !ints, %zero: i32) {
  %g = sarek.global_id x
  %n = memref.dim %out, %c0 : !ints
  %outside = arith.cmpi uge, %g, %n : index
  scf.if %outside {
    sarek.return
  }
  scf.for %i = %i0 to %zero step %i1 : i32 {
    %q = arith.divsi %i1, %zero : i32
    memref.store %q, %out[%n] : !ints
    sarek.assert %false, "never"
  }
  %inside = arith.cmpi ult, %g, %n : index
  sarek.assert %inside, "a thread that has returned goes on"
  memref.store %i1, %out[%g] : !ints
})";
  Array<int> out = output<int>(50);
  launch(kSource, {2, 33}, {out, 0});
  expectEqual(out, Ints(50, 1));
}

SAREK_TEST(Fault, InEveryThread) {
  constexpr const char *kSource = R"(
sarek.kernel @overrun(%out: !ints) {
  %g = sarek.global_id x
  %at = arith.addi %g, %c4 : index
  memref.store %i1, %out[%at] : !ints
})";
  expectError(kSource, {50, 100}, {output<int>(4)}, {SAREK_ERROR_FAULT},
              {"is outside axis 0 of size 4"});
}

SAREK_TEST(Fault, NamesItsBlockInAGridThatIsSplit) {
  constexpr const char *kSource = R"(
sarek.kernel @tall() {
  %y = sarek.global_id y
  %z = sarek.global_id z
  %sum = arith.addi %y, %z : index
  %ok = arith.cmpi ne, %sum, %c66000 : index
  sarek.assert %ok, "last"
})";
  expectError(kSource, {{1, 66000}, {1, 1, 2}}, {}, {SAREK_ERROR_FAULT},
              {"block (0, 65999, 0), thread (0, 0, 1)"});
}

SAREK_TEST(Fault, ViewThatDoesNotFit) {
  constexpr const char *kSource = R"(
!rows = memref<?x?xi32, strided<[?, ?], offset: ?>>
sarek.kernel @view(%out: memref<?x?xi32>, %n: index) {
  %all = memref.cast %out : memref<?x?xi32> to !rows
  %part = memref.subview %all[0, 0] [2, %n] [1, %c1] : !rows to memref<2x?xi32, strided<[?, ?], offset: ?>>
  %v = $VIEW
  memref.store %i1, %out[%c0, %c0] : memref<?x?xi32>
})";
  struct Case {
    const char *view;
    int64_t good, bad;
    const char *message;
  };
  const std::string part = "memref<2x?xi32, strided<[?, ?], offset: ?>>";
  for (auto [view, good, bad, message] : std::vector<Case>{
           {"memref.cast %part : $PART to memref<2x3xi32, strided<[?, ?], "
            "offset: ?>>",
            3, 4, "the cast needs size 3 on axis 1"},
           {"memref.cast %part : $PART to memref<?x?xi32>", 4, 3,
            "the cast needs "},
           {"memref.collapse_shape %part [[0, 1]] : $PART into memref<?xi32, "
            "strided<[?], offset: ?>>",
            4, 2, "only axes that are contiguous can be collapsed"},
           {"memref.expand_shape %out [[0], [1, 2]] output_shape [%c2, %n, 2] "
            ": memref<?x?xi32> into memref<?x?x2xi32>",
            2, 3, "the sizes that axis 1 is expanded to do not multiply"},
           {"memref.dim %out, %n : memref<?x?xi32>", 1, 2,
            "a memref of rank 2 has no "},
           {"memref.rank %part : $PART", 0, -1, "negative size"}}) {
    std::string source = substitute(kSource, {{"VIEW", view}, {"PART", part}});
    Array<int> out = upload(Ints(8));
    expectError(source, {1, 1}, {out.as({2, 4}), bad}, {SAREK_ERROR_FAULT},
                {message});
    expectEqual(out, Ints(8));
    launch(source, {1, 1}, {out.as({2, 4}), good});
    expectEqual(out, {1, 0, 0, 0, 0, 0, 0, 0});
  }
}

} // namespace
} // namespace sarek::test
