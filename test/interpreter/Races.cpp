// Data races, and the patterns that look like them but are legal.

#include "Kernel.h"

namespace sarek::interpreter {

/// Each thread writes its element of the tile, and reads that of `%t ^ mask`.
static Kernel exchange(const std::string &between, int mask) {
  return {"\nmemref.store %ti, %tile[%t] : !tile\n" + between +
          "\n%mask = arith.constant " + std::to_string(mask) + R"( : index
    %other = arith.xori %t, %mask : index
    %v = memref.load %tile[%other] : !tile)"};
}

TEST(Race, MissingBarrierShowsBothAccesses) {
  EXPECT_TRUE(
      says(exchange("", 1).run(1, 2),
           {"body:1:", "data race in shared memory", "kernel 'k'",
            "thread (1, 0, 0)", "body:5:", "read", "thread (0, 0, 0)"}));
}

TEST(Race, BarriersAndCollectivesOrderTheBlock) {
  EXPECT_EQ(exchange("sarek.barrier", 33).run(2, 64), "");
  EXPECT_EQ(exchange("%s = sarek.block_scan add %one : i32", 33).run(2, 64),
            "");
}

TEST(Race, WarpBarrierOrdersOnlyItsWarp) {
  EXPECT_EQ(exchange("sarek.warp_barrier", 31).run(1, 64), "");
  EXPECT_EQ(exchange("sarek.warp_barrier", 7).run(1, 40), "");
  EXPECT_TRUE(
      says(exchange("sarek.warp_barrier", 32).run(1, 64), {"data race"}));
  EXPECT_TRUE(says(exchange("%any = sarek.vote any %first", 1).run(1, 64),
                   {"data race"}));
}

TEST(Race, BarrierDoesNotOrderBlocks) {
  Kernel kernel{R"(
    %v = memref.load %a[%c0] : !buffer
    sarek.barrier
    scf.if %lead {
    } else {
      memref.store %one, %a[%c0] : !buffer
    })"};
  EXPECT_TRUE(says(kernel.run(2, 1), {"body:5:", "data race in global",
                                      "block (1,", "body:1:", "block (0,"}));
}

TEST(Race, EarlierReaderIsNotForgotten) {
  Kernel kernel{R"(
    %v = memref.load %a[%c0] : !buffer
    %last = arith.cmpi eq, %t, %c2 : index
    scf.if %last {
      memref.store %one, %a[%c0] : !buffer
    })"};
  EXPECT_TRUE(says(kernel.run(1, 3), {"data race"}));
}

TEST(Race, ThroughArgumentsThatAlias) {
  Kernel kernel{R"(
    %v = memref.load %b[%g] : !buffer
    memref.store %ti, %a[%g] : !buffer)"};
  EXPECT_EQ(kernel.run(2, 8), "");
  kernel.overlap = 0;
  EXPECT_EQ(kernel.run(2, 8), "");
  kernel.overlap = 8;
  EXPECT_TRUE(says(kernel.run(2, 8), {"data race"}));
}

TEST(Race, ThroughViewsAndCalls) {
  Kernel kernel{R"(
    %v = memref.cast %a : !buffer to memref<256xi32>
    func.call @put(%v, %c0, %ti) : (memref<256xi32>, index, i32) -> ())",
                R"(
    func.func @put(%to: memref<256xi32>, %i: index, %v: i32) {
      memref.store %v, %to[%i] : memref<256xi32>
      return
    })"};
  EXPECT_TRUE(says(kernel.run(1, 2), {"data race", "body:2:", "called from"}));
}

TEST(Race, OnlyStoresOfTheSameValueAreLegal) {
  std::string one = "memref.store %one, %a[%c0] : !buffer\n";
  std::string two = "memref.store %two, %a[%c0] : !buffer\n";
  EXPECT_EQ(Kernel{one}.run(3, 40), "");
  EXPECT_EQ(Kernel{one + "sarek.barrier\n" + two}.run(1, 40), "");
  EXPECT_TRUE(says(Kernel{"scf.if %first {" + two + "}" + one}.run(1, 2),
                   {"data race"}));
}

TEST(Race, MembersOfARecordAreApart) {
  auto run = [](const std::string &other) {
    return Kernel{R"(
      %pairs = sarek.shared : !pairs
      %byte = arith.constant 1 : i8
      %pair = sarek.pack %byte, %one : !Pair
      sarek.superstep {
        memref.store %pair, %pairs[%c0] : !pairs
      }
      scf.if %first {
        sarek.store_member %two, %pairs[%c0]["large"] : !pairs
      } else {)" + other +
                  "}"}
        .run(1, 2);
  };
  EXPECT_EQ(run(R"(%v = sarek.load_member %pairs[%c0]["small"] : !pairs)"), "");
  EXPECT_TRUE(
      says(run("%v = memref.load %pairs[%c0] : !pairs"), {"data race"}));
}

TEST(Race, AtomicsRaceOnlyWithPlainAccesses) {
  std::string add = "%old = sarek.atomic add %a[%c0], %one : !buffer\n";
  EXPECT_EQ(Kernel{add}.run(3, 40), "");
  for (std::string plain : {"memref.store %zero, %a[%c0] : !buffer",
                            "%v = memref.load %a[%c0] : !buffer"}) {
    std::string start = "scf.if %first {" + plain + "}\n";
    EXPECT_TRUE(says(Kernel{start + add}.run(1, 2), {"data race", "atomic"}));
  }
}

TEST(Race, PlainLoadMaySeedARetryLoop) {
  Kernel kernel{R"(
    %seed = memref.load %a[%c0] : !buffer
    sarek.loop (%expected = %seed) : (i32) -> () {
      %next = arith.addi %expected, %two : i32
      %old = sarek.atomic cas %a[%c0], %expected, %next : !buffer
      %won = arith.cmpi eq, %old, %expected : i32
      scf.if %won {
        sarek.break
      }
      sarek.continue %old : i32
    }
    %before = sarek.atomic add %a[%c0], %one : !buffer)"};
  EXPECT_EQ(kernel.run(2, 40), "");
  EXPECT_EQ(kernel.a[0], 240);
}

/// The last block to take a ticket reads what all blocks wrote, and resets the
/// counter.
static Kernel lastBlock(const std::string &release,
                        const std::string &acquire) {
  return {"memref.store %one, %a[%g] : !buffer\n" + release + R"(
    sarek.superstep {
      scf.if %first {
        %ticket = sarek.atomic add %b[%c0], %one : !buffer
        memref.store %ticket, %tile[%c0] : !tile
      }
    }
    %ticket = memref.load %tile[%c0] : !tile
    %last = arith.cmpi eq, %ticket, %two : i32
    scf.if %last {)" +
          acquire + R"(
      %v = memref.load %a[%t] : !buffer
      memref.store %zero, %b[%c0] : !buffer
    })"};
}

TEST(HandOver, FenceMayStandOnEitherSideOfABarrier) {
  std::string fence = "\nsarek.fence device\n", barrier = "sarek.barrier";
  EXPECT_EQ(lastBlock(fence + barrier, fence).run(3, 40), "");
  EXPECT_EQ(
      lastBlock(barrier + "\nscf.if %first {" + fence + "}", fence).run(3, 40),
      "");
}

TEST(HandOver, NeedsBothFencesAtDeviceScope) {
  std::string device = "\nsarek.fence device\n",
              block = "\nsarek.fence block\n";
  std::string barrier = "sarek.barrier";
  for (const auto &[release, acquire] : {std::pair{barrier, device},
                                         {device + barrier, ""},
                                         {block + barrier, device},
                                         {device + barrier, block},
                                         {device, device}})
    EXPECT_TRUE(says(lastBlock(release, acquire).run(3, 40), {"data race"}))
        << release << " then " << acquire;
}

TEST(HandOver, PassesAlongAChainOfFlags) {
  auto relay = [](const std::string &late) {
    return Kernel{R"(
      %flag = sarek.atomic load %b[%t] : !buffer
      sarek.fence block
      %origin = memref.load %a[%c0] : !buffer
      scf.if %first {
        memref.store %one, %a[%c0] : !buffer
      }
      sarek.fence block
      %next = arith.addi %t, %c1 : index
      sarek.atomic store %b[%next], %one : !buffer
    )" + late}
        .run(1, 100);
  };
  EXPECT_EQ(relay(""), "");
  EXPECT_TRUE(
      says(relay("memref.store %two, %a[%t] : !buffer"), {"data race"}));
}

} // namespace sarek::interpreter
