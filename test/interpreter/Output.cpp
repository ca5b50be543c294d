// The trace of one thread, and the values that `sarek.printf` passes on.

#include "Kernel.h"

#include <bit>

namespace sarek::interpreter {

TEST(Trace, FollowsOneThread) {
  Kernel kernel{R"(
%sum = sarek.block_reduce add %ti : i32
scf.if %first {
  sarek.return
}
%pair = sarek.call @make(%sum) : (i32) -> !Pair
%x = arith.constant 0.1 : f32
memref.store %sum, %a[%g] : !buffer)",
                R"(
sarek.func @make(%v: i32) -> !Pair {
  %byte = arith.constant -1 : i8
  %pair = sarek.pack %byte, %v : !Pair
  sarek.return %pair : !Pair
})"};
  kernel.traced = ThreadId{{1, 0, 0}, {2, 0, 0}};
  ASSERT_EQ(kernel.run(3, 4), "");
  llvm::erase_if(kernel.trace, [](const std::string &line) {
    return line.starts_with("opening") || line.starts_with("body:0:");
  });
  EXPECT_EQ(llvm::join(kernel.trace, "\n"),
            R"(body:1:8: sarek.block_reduce 2 -> 6
body:2:1: scf.if false
body:5:9: sarek.call @make 6
functions:2:11: arith.constant -> -1
functions:3:11: sarek.pack -1, 6 -> {small: -1, large: 6}
functions:4:3: sarek.return {small: -1, large: 6}
body:6:6: arith.constant -> 0.1
body:7:1: memref.store 6, memref<256xi32>, 6)");
}

TEST(Trace, NeedsAThreadOfTheLaunch) {
  Kernel kernel;
  kernel.traced = ThreadId{{0, 0, 0}, {4, 0, 0}};
  EXPECT_TRUE(
      says(kernel.run(3, 4), {"outside the launch", "block (4, 1, 1)"}));
}

TEST(Printf, ExtendsEachValueForItsConversion) {
  Kernel kernel{R"(
    %byte = arith.constant -1 : i8
    %half = arith.constant 1.5 : f16
    sarek.printf "%d %u %d %g", %byte, %byte, %first, %half : i8, i8, i1, f16)"};
  ASSERT_EQ(kernel.run(1, 1), "");
  EXPECT_EQ(kernel.printed,
            (std::vector<uint64_t>{UINT64_MAX, 255, 1,
                                   std::bit_cast<uint64_t>(1.5)}));
}

} // namespace sarek::interpreter
