// The checks on the ops of tiles, and the memory that tiles take.

#include "Kernel.h"

#include <sys/resource.h>

namespace sarek::interpreter {

/// In `body`, `%m` is `%a` as a matrix of type `!m`, `%s` is a shared one of
/// type `!s`, and `!t` is the type of a tile.
static Kernel withTiles(const std::string &body) {
  return {"%c16 = arith.constant 16 : index "
          "%m = memref.expand_shape %a [[0, 1]] output_shape [%c16, 16] "
          ": !buffer into !m %s = sarek.shared : !s" +
              body,
          R"(
    !m = memref<?x16xi32>
    !s = memref<2x2xi32, #gpu.address_space<workgroup>>
    !t = !sarek.tile<2x2xi32>)"};
}

TEST(Tiles, ThreadsDisagree) {
  for (const char *op :
       {"%u = sarek.tile_load %m[%t, %c0] : !m -> !t",
        "%u = sarek.tile_load %m[%c0, %c0] fill %ti : !m -> !t",
        "%u = sarek.tile_full %ti : !t",
        "%u = sarek.tile_map() : () -> !t { sarek.yield %ti : i32 }",
        "sarek.tile_store %either, %m[%c0, %c0] : !t -> !m"}) {
    Kernel kernel = withTiles(R"(
      %rows = sarek.tile_iota 0 : !t
      %columns = sarek.tile_iota 1 : !t
      %either = arith.select %first, %rows, %columns : !t
      )" + std::string(op));
    EXPECT_EQ(kernel.run(1, 1), "");
    EXPECT_TRUE(
        says(kernel.run(1, 40), {"body:4:", "threads disagree",
                                 "thread (1, 0, 0)", "thread (0, 0, 0)"}));
  }
}

TEST(Tiles, ThreadsDiverge) {
  Kernel kernel = withTiles(R"(
    scf.if %first {
      %u = sarek.tile_iota 0 : !t
    })");
  EXPECT_TRUE(says(kernel.run(1, 2),
                   {"body:2:", "block diverge at 'sarek.tile_iota'"}));
}

TEST(Tiles, OnlyLoadsAndStoresOrderMemory) {
  auto around = [](const std::string &op) {
    return withTiles(R"(
      memref.store %ti, %b[%t] : !buffer
      )" + op + R"(
      %x = memref.load %b[%c0] : !buffer)")
        .run(1, 2);
  };
  EXPECT_EQ(around("%u = sarek.tile_load %m[%c0, %c0] : !m -> !t"), "");
  EXPECT_TRUE(says(around("%u = sarek.tile_iota 0 : !t"),
                   {"body:3:", "data race", "body:1:"}));
}

TEST(Tiles, BlocksRace) {
  Kernel kernel = withTiles(R"(
    %u = sarek.tile_iota 0 : !t
    sarek.tile_store %u, %m[%k, %c0] : !t -> !m)");
  EXPECT_EQ(kernel.run(1, 4), "");
  EXPECT_TRUE(says(kernel.run(2, 4), {"body:2:", "data race in global memory",
                                      "block (1, 0, 0)", "block (0, 0, 0)"}));
}

TEST(Tiles, UndefinedSharedMemory) {
  Kernel kernel = withTiles(R"(
    memref.store %one, %s[%c1, %c1] : !s
    %corner = sarek.tile_load %s[%c1, %c1] : !s -> !t
    %all = sarek.tile_load %s[%c0, %c0] : !s -> !t)");
  EXPECT_TRUE(
      says(kernel.run(1, 4), {"body:3:", "uninitialised shared memory"}));
}

TEST(Tiles, LocalArray) {
  Kernel kernel = withTiles(R"(
    %own = sarek.local : memref<2x2xi32>
    %u = sarek.tile_load %own[%c0, %c0] : memref<2x2xi32> -> !t)");
  EXPECT_TRUE(
      says(kernel.run(1, 4), {"body:2:", "use a shared array", "body:1:"}));
}

TEST(Tiles, MapHoldsOnlyArithmetic) {
  Kernel kernel = withTiles(R"(
    %u = sarek.tile_map() : () -> !t {
      sarek.barrier
      sarek.yield %one : i32
    })");
  EXPECT_TRUE(says(kernel.run(1, 4),
                   {"body:1:", "'sarek.barrier' cannot compute a tile's"}));
}

TEST(Tiles, UndefinedTileIsSomeValue) {
  Kernel kernel = withTiles(R"(
    %u = sarek.undef : !t
    %v = sarek.tile_map(%u, %u) : (!t, !t) -> !t {
    ^bb0(%x: i32, %y: i32):
      %same = arith.cmpi eq, %x, %y : i32
      %r = arith.extui %same : i1 to i32
      sarek.yield %r : i32
    }
    sarek.tile_store %v, %m[%c0, %c0] : !t -> !m)");
  EXPECT_EQ(kernel.run(1, 4), "");
  EXPECT_EQ(kernel.a[17], 1);
}

// If none were freed, the loop's tiles would take 2 GiB.
TEST(Tiles, LongLoopKeepsOnlyLiveTiles) {
  Kernel kernel = withTiles(R"(
    %kept = sarek.tile_full %two : !t
    %trips = arith.constant 1024 : index
    scf.for %i = %c0 to %trips step %c1 {
      %large = sarek.tile_full %one : !sarek.tile<512x512xi32>
    }
    sarek.tile_store %kept, %m[%c0, %c0] : !t -> !m)");
  auto getPeakMebibytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
  };
  int64_t before = getPeakMebibytes();
  EXPECT_EQ(kernel.run(1, 2), "");
  EXPECT_EQ(kernel.a[17], 2);
  // A sanitizer holds some freed memory back.
  EXPECT_LT(getPeakMebibytes() - before, 1024);
}

TEST(Tiles, TraceNamesTheTypeAndSkipsTheElements) {
  Kernel kernel = withTiles(R"(
    %u = sarek.tile_map() : () -> !t {
      %x = arith.muli %two, %two : i32
      sarek.yield %x : i32
    }
    sarek.tile_store %u, %m[%c0, %c0] : !t -> !m)");
  kernel.traced = ThreadId{};
  EXPECT_EQ(kernel.run(1, 2), "");
  std::string trace = llvm::join(kernel.trace, "\n");
  EXPECT_TRUE(says(trace, {"sarek.tile_map", "tile_store tile<2x2xi32>"}));
  EXPECT_EQ(trace.find("arith.muli"), std::string::npos);
}

TEST(WarpProduct, NeedsAWholeWarp) {
  auto repeat = [](StringRef text, size_t count) {
    return llvm::join(SmallVector<StringRef>(count, text), ", ");
  };
  Kernel kernel{"\n%d:4 = sarek.warp_matmul " + repeat("%two", 16) + " : (" +
                repeat("i32", 16) + ") -> (" + repeat("i32", 4) +
                ")\nmemref.store %d#3, %a[%t] : !buffer"};
  EXPECT_EQ(kernel.run(1, 32), "");
  EXPECT_EQ(kernel.a[31], 16 * 2 * 2 + 2);
  EXPECT_TRUE(says(kernel.run(1, 40), {"body:1:", "needs a whole warp"}));
}

} // namespace sarek::interpreter
