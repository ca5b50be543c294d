// Faults, undefined memory, and programs that the interpreter refuses.

#include "Kernel.h"

namespace sarek::interpreter {

TEST(Bounds, NamesIndexAxisAndThread) {
  Kernel kernel{R"(
memref.store %one, %a[%g] : !buffer)"};
  EXPECT_EQ(kernel.run(3, 100),
            "body:1:1: error: index 256 is outside axis 0 of size 256, in "
            "kernel 'k', block (2, 0, 0), thread (56, 0, 0)");
  EXPECT_EQ(kernel.a[255], 1);
  EXPECT_EQ(kernel.a[256], 0);
}

TEST(Bounds, ChecksEachAxisByItself) {
  Kernel kernel{R"(
    %grid = sarek.local : memref<4x2xi32>
    memref.store %one, %grid[%c0, %c2] : memref<4x2xi32>)"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"index 2 is outside axis 1 of size 2"}));
}

TEST(Bounds, ShowsNegativeIndex) {
  Kernel kernel{R"(
    %i = arith.subi %t, %c1 : index
    %v = memref.load %a[%i] : !buffer)"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"body:2:", "index -1 is outside"}));
}

TEST(Bounds, ChecksPositionsInArrays) {
  Kernel kernel{R"(
    %pair = sarek.pack %one, %two : !sarek.array<2 x i32>
    %v = sarek.get %pair[%t] : !sarek.array<2 x i32>
    memref.store %v, %a[%t] : !buffer)"};
  EXPECT_TRUE(says(kernel.run(1, 3), {"body:2:", "index 2", "size 2"}));
  EXPECT_EQ(kernel.a[1], 2);
}

TEST(Views, StayWithinTheirSource) {
  Kernel kernel{R"(
    %v = memref.subview %a[%t] [86] [3] : !buffer to memref<86xi32, strided<[3], offset: ?>>
    memref.store %one, %v[%c2] : memref<86xi32, strided<[3], offset: ?>>)"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"body:1:", "index 256", "thread (1,"}));
  EXPECT_EQ(kernel.a[6], 1);
}

TEST(Views, CastChecksSize) {
  Kernel kernel{"%v = memref.cast %a : !buffer to memref<300xi32>"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"size 300 on axis 0", "has 256"}));
}

TEST(Views, ExpansionChecksSize) {
  Kernel kernel{R"(
    %v = memref.expand_shape %a [[0, 1]] output_shape [%c2, 200] : !buffer into memref<?x200xi32>)"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"do not multiply to its size of 256"}));
}

TEST(Faults, DivisionByZero) {
  Kernel kernel{"%q = arith.remui %one, %ti : i32"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"integer division by zero"}));
}

TEST(Faults, BlockLeavesAtBarrierAndOthersRun) {
  Kernel kernel{R"(
    %ok = arith.cmpi ne, %g, %c0 : index
    sarek.assert %ok, "not the first"
    memref.store %one, %a[%g] : !buffer
    sarek.barrier
    memref.store %two, %a[%g] : !buffer)"};
  EXPECT_TRUE(says(kernel.run(2, 2), {"assertion failed: not the first"}));
  kernel.a.resize(4);
  EXPECT_EQ(kernel.a, (std::vector{0, 1, 2, 2}));
}

TEST(Recursion, CycleTakesLeastDepth) {
  Kernel kernel{R"(
    %depth = sarek.call @down(%ti) : (i32) -> i32
    memref.store %depth, %a[%t] : !buffer)",
                R"(
    sarek.func @down(%n: i32) -> i32 max_depth 9 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %done = arith.cmpi eq, %n, %zero : i32
      scf.if %done {
        sarek.return %one : i32
      }
      %m = arith.subi %n, %one : i32
      %below = sarek.call @again(%m) : (i32) -> i32
      %sum = arith.addi %below, %one : i32
      sarek.return %sum : i32
    }
    sarek.func @again(%n: i32) -> i32 max_depth 4 {
      %r = sarek.call @down(%n) : (i32) -> i32
      sarek.return %r : i32
    })"};
  EXPECT_EQ(kernel.run(1, 4), "");
  EXPECT_EQ(kernel.a[3], 4);
  EXPECT_TRUE(says(kernel.run(1, 5), {"functions:9:", "max_depth of 4"}));
}

TEST(Recursion, TailCallsKeepFrameAndSharedArrays) {
  Kernel kernel{R"(
    %n = arith.constant 100000 : i32
    %sum = sarek.call @count(%n, %zero) : (i32, i32) -> i32
    memref.store %sum, %a[%t] : !buffer)",
                R"(
    sarek.func @count(%n: i32, %i: i32) -> i32 max_depth 1 {
      %cell = sarek.shared : !tile
      %c0 = arith.constant 0 : index
      %one = arith.constant 1 : i32
      %more = arith.cmpi slt, %i, %n : i32
      %r = scf.if %more -> i32 {
        memref.store %i, %cell[%c0] : !tile
        %j = arith.addi %i, %one : i32
        %v = sarek.call @count(%n, %j) : (i32, i32) -> i32
        scf.yield %v : i32
      } else {
        %v = memref.load %cell[%c0] : !tile
        scf.yield %v : i32
      }
      sarek.return %r : i32
    })"};
  EXPECT_EQ(kernel.run(1, 1), "");
  EXPECT_EQ(kernel.a[0], 99999);
}

TEST(Undefined, SharedMemoryStartsAnewInEachBlock) {
  Kernel kernel{R"(
    scf.if %lead {
      memref.store %one, %tile[%t] : !tile
    }
    sarek.barrier
    %v = memref.load %tile[%t] : !tile)"};
  EXPECT_TRUE(says(kernel.run(2, 4),
                   {"body:5:", "uninitialised shared", "block (1, 0, 0)"}));
}

TEST(Undefined, EachCallHasItsOwnSharedArray) {
  Kernel kernel{R"(
    %x = sarek.call @make() : () -> !tile
    %y = sarek.call @make() : () -> !tile
    memref.store %one, %x[%t] : !tile
    %v = memref.load %y[%t] : !tile)",
                R"(
    sarek.func @make() -> !tile {
      %tile = sarek.shared : !tile
      sarek.return %tile : !tile
    })"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"uninitialised", "functions:2:"}));
}

TEST(Undefined, LocalMemoryStartsAnewEachTime) {
  Kernel kernel{R"(
    scf.for %i = %c0 to %c2 step %c1 {
      %own = sarek.local : memref<2xi32>
      memref.store %one, %own[%i] : memref<2xi32>
      %v = memref.load %own[%c0] : memref<2xi32>
    })"};
  EXPECT_TRUE(says(kernel.run(1, 1),
                   {"body:4:", "uninitialised local", "body:2:", "made here"}));
}

TEST(Undefined, LocalMemoryEndsWithItsFunction) {
  Kernel kernel{R"(
    %own = sarek.call @leak(%one) : (i32) -> memref<i32>
    %v = memref.load %own[] : memref<i32>)",
                R"(
    sarek.func @leak(%v: i32) -> memref<i32> {
      %own = sarek.local : memref<i32>
      memref.store %v, %own[] : memref<i32>
      sarek.return %own : memref<i32>
    })"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"uninitialised local"}));
}

TEST(Undefined, PaddingDoesNotCountButMembersDo) {
  std::string start = R"(
    %pairs = sarek.shared : !pairs
    %byte = arith.constant 1 : i8
    sarek.store_member %byte, %pairs[%c0]["small"] : !pairs
  )";
  std::string store =
      R"(sarek.store_member %one, %pairs[%c0]["large"] : !pairs)";
  std::string load = "\n%v = memref.load %pairs[%c0] : !pairs";
  EXPECT_EQ(Kernel{start + store + load}.run(1, 1), "");
  EXPECT_TRUE(says(Kernel{start + load}.run(1, 1), {"uninitialised"}));
}

TEST(Refusals, UnknownOpEvenIfNeverRun) {
  Kernel kernel{R"(
    scf.for %never = %c0 to %c0 step %c1 {
      %m = memref.alloc() : memref<4xi32>
    })"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"body:2:", "'memref.alloc' is not"}));
}

TEST(Refusals, UnknownType) {
  Kernel kernel{"%wide = arith.extsi %one : i32 to i128"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"cannot use the type 'i128'"}));
}

TEST(Refusals, WriteToTable) {
  Kernel kernel{
      R"(
    %table = memref.get_global @table : memref<2xi32>
    %v = memref.load %table[%c1] : memref<2xi32>
    memref.store %v, %a[%c0] : !buffer
    memref.store %v, %table[%c0] : memref<2xi32>)",
      "memref.global constant @table : memref<2xi32> = dense<[4, 5]>"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"body:4:", "cannot be written"}));
  EXPECT_EQ(kernel.a[0], 5);
}

TEST(Refusals, RecursionWithoutDepth) {
  Kernel kernel{"sarek.call @f() : () -> ()", R"(
    sarek.func @f() {
      sarek.call @f() : () -> ()
      sarek.fence block
    })"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"functions:2:", "needs a max_depth"}));
}

TEST(Refusals, EndlessInstantiation) {
  Kernel kernel{"sarek.call @f(%one) : (i32) -> ()", R"(
    sarek.func @f<T>(%x: !sarek.var<T>) {
      %y = sarek.pack %x : !sarek.tuple<!sarek.var<T>>
      sarek.call @f(%y) : (!sarek.tuple<!sarek.var<T>>) -> ()
    })"};
  EXPECT_TRUE(says(kernel.run(1, 1), {"functions:3:", "without end"}));
}

} // namespace sarek::interpreter
