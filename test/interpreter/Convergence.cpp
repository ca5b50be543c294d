// Threads that diverge where they must meet, and promises of uniformity.

#include "Kernel.h"

namespace sarek::interpreter {

TEST(Divergence, ThreadHasLeft) {
  Kernel kernel{R"(
    scf.if %first {
      sarek.return
    }
    sarek.barrier)"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"body:4:", "diverge", "thread (1, 0, 0)",
                                      "body:2:", "thread (0, 0, 0) left"}));
}

TEST(Divergence, DifferentOps) {
  Kernel kernel{R"(
    scf.if %first {
      sarek.barrier
    } else {
      %sum = sarek.block_reduce add %one : i32
    })"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"body:2:", "diverge", "body:4:"}));
}

TEST(Divergence, DifferentCalls) {
  Kernel kernel{R"(
    scf.if %first {
      sarek.call @wait() : () -> ()
    } else {
      sarek.call @wait() : () -> ()
    })",
                "sarek.func @wait() { sarek.barrier }"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"diverge", "body:2:", "another call",
                                      "body:4:", "called from here"}));
}

TEST(Divergence, DifferentTrips) {
  Kernel kernel{R"(
    scf.for %i = %c0 to %c2 step %c1 {
      %mine = arith.cmpi eq, %i, %t : index
      scf.if %mine {
        sarek.barrier
      }
    })"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"diverge", "trip of a loop"}));
}

TEST(Divergence, WithinWarp) {
  Kernel kernel{R"(
    scf.if %first {
      %lanes = sarek.ballot %first
    })"};
  EXPECT_TRUE(says(kernel.run(1, 32), {"warp diverge at 'sarek.ballot'"}));
}

TEST(Divergence, WarpsMayGoTheirOwnWays) {
  Kernel kernel{R"(
    %warp = sarek.warp_id
    scf.for %i = %c0 to %warp step %c1 {
      %sum = sarek.warp_reduce add %ti : i32
      memref.store %sum, %a[%t] : !buffer
    }
    sarek.barrier)"};
  EXPECT_EQ(kernel.run(1, 64), "");
  EXPECT_EQ(kernel.a[31], 0);
  EXPECT_EQ(kernel.a[32], (32 + 63) * 16);
}

TEST(AssumeUniform, FalsePromiseShowsBothValues) {
  Kernel kernel{"%v = sarek.assume_uniform %ti : i32"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"assume_uniform is false", "is 1",
                                      "thread (1,", "is 0", "thread (0,"}));
}

TEST(AssumeUniform, ComparesOnlyTheSameTripCallAndBlock) {
  Kernel kernel{R"(
    scf.for %i = %c0 to %t step %c1 {
      %late = arith.addi %i, %c2 : index
      %due = arith.cmpi uge, %late, %t : index
      scf.if %due {
        %v = arith.addi %i, %k : index
        sarek.call @promise(%v) : (index) -> ()
      }
    }
    scf.if %first {
      sarek.call @promise(%c1) : (index) -> ()
    } else {
      sarek.call @promise(%c2) : (index) -> ()
    })",
                R"(
    sarek.func @promise(%v: index) {
      %same = sarek.assume_uniform %v : index
    })"};
  EXPECT_EQ(kernel.run(2, 8), "");
}

} // namespace sarek::interpreter
