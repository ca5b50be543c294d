// Warp ids, shuffles, votes and reductions, and where they are refused.

#include "Groups.h"

namespace sarek::test {
namespace {

/// Replaces each lane's value by `result(old values, lane)`.
template <typename T, typename Result>
auto forEachLane(Result result) {
  return [=](std::span<T> lanes) {
    std::vector<T> old(lanes.begin(), lanes.end());
    for (int lane = 0; lane < std::ssize(old); ++lane)
      lanes[lane] = result(old, lane);
  };
}

/// `code` defines `%n`, which is `amount(lane)`.
template <typename T>
void addShuffles(std::vector<GroupOp<T>> &ops, const std::string &code,
                 const std::function<int(int lane)> &amount) {
  for (std::string mode : {"idx", "up", "down", "xor"})
    ops.push_back({code + "\n%r = sarek.shuffle " + mode + " %v, %n : $T",
                   forEachLane<T>([=](const std::vector<T> &old, int lane) {
                     int size = std::ssize(old);
                     int n = amount(lane) & (kWarpSize - 1);
                     int source = mode == "idx"    ? n
                                  : mode == "up"   ? lane - n
                                  : mode == "down" ? lane + n
                                                   : lane ^ n;
                     return old[source < 0 || source >= size ? lane : source];
                   })});
}

template <typename T>
GroupOp<T> getReduction(const Combiner<T> &combiner) {
  return {"%r = sarek.warp_reduce " + combiner.name + " %v : $T",
          [=](std::span<T> lanes) {
            for (int d = kWarpSize / 2; d > 0; d /= 2)
              for (int l = 0; l < d && l + d < std::ssize(lanes); ++l)
                lanes[l] = combiner.combine(lanes[l], lanes[l + d]);
            std::ranges::fill(lanes, T(lanes.front()));
          }};
}

struct WarpTest : GroupTest {
  template <typename T>
  void expectInWarps(const std::vector<GroupOp<T>> &ops, Dim block) {
    expectInGroups(ops, kWarpSize, block, getFactors<T>(2 * block.count()));
  }

  template <typename T>
  void expectShuffles(Dim block) {
    std::vector<GroupOp<T>> ops;
    addShuffles(ops, "%n = arith.constant 5 : i32", [](int) { return 5; });
    addShuffles(ops,
                R"(%lane = sarek.lane_id : i32
                   %n = arith.muli %lane, %i-7 : i32)",
                [](int lane) { return -7 * lane; });
    expectInWarps(ops, block);
  }

  template <typename T>
  void expectReductions(Dim block) {
    std::vector<GroupOp<T>> ops;
    for (const Combiner<T> &combiner : getCombiners<T>())
      ops.push_back(getReduction(combiner));
    expectInWarps(ops, block);
  }

  /// Reduces within the warps whose first thread meets `holds`. `condition`
  /// defines `%c` to match.
  void expectUnder(const std::string &condition, Dim block,
                   const std::function<bool(int t)> &holds) {
    Ints in = randomInts(block.count()), expected = in;
    for (int t = 0; t < block.count(); ++t)
      if (int first = t - t % kWarpSize; holds(t))
        expected[t] = std::reduce(
            in.begin() + first,
            in.begin() + std::min(first + kWarpSize, block.count()));
    Array<int> out = output<int>(in.size());
    launch(getKernel({guard(condition)}, "i32"), {1, block},
           {out.as({1, block.count()}), upload(in)});
    expectEqual(out, expected);
  }

  static std::string guard(const std::string &condition) {
    return condition + R"(
    %r = scf.if %c -> i32 {
      %sum = sarek.warp_reduce add %v : i32 // refused
      scf.yield %sum : i32
    } else {
      scf.yield %v : i32
    })";
  }

  void expectRefused(const std::string &code, Dim block) {
    SCOPED_TRACE(code);
    std::string source = getKernel({code}, "i32");
    expectError(source, {1, block},
                {output<int>(block.count()).as({1, block.count()}),
                 upload(Ints(block.count()))},
                {SAREK_ERROR_COMPILE},
                {locate(source, "// refused"), "error", "warp"});
  }
};

SAREK_TEST_F(WarpTest, Warp, Ids) {
  int size = kWarpSize;
  auto id = [](const std::string &op, const std::function<int(int)> &expected) {
    return GroupOp<int>{
        "%r = sarek." + op + " : i32",
        forEachLane<int>([=](const Ints &, int t) { return expected(t); })};
  };
  for (Dim block : {Dim(100), Dim(5, 3, 7)})
    expectInGroups<int>({id("lane_id", [=](int t) { return t % size; }),
                         id("warp_id", [=](int t) { return t / size; }),
                         id("warp_size", [=](int) { return size; })},
                        block.count(), block, Ints(2 * block.count()));
}

SAREK_TEST_F(WarpTest, Warp, Shuffles) {
  expectShuffles<float>(96);
  expectShuffles<int64_t>(32);
  expectShuffles<int8_t>({16, 4});
  expectShuffles<Half>({4, 4, 4});
}

SAREK_TEST_F(WarpTest, Warp, ShufflesInAPartialWarp) {
  expectShuffles<int32_t>(1);
  expectShuffles<double>(8);
  expectShuffles<int16_t>(33);
  expectShuffles<float>({5, 3, 5});
}

SAREK_TEST_F(WarpTest, Warp, ReductionsInAPartialWarp) {
  expectReductions<int8_t>(3);
  expectReductions<float>(55);
  expectReductions<int64_t>({7, 5});
  expectReductions<Half>({3, 3, 5});
  expectReductions<double>(1);
}

SAREK_TEST_F(WarpTest, Warp, CountsItsLanes) {
  auto count =
      forEachLane<int>([](const Ints &old, int) { return old.size(); });
  for (Dim block : {Dim(64), Dim(1000), Dim(9, 4)})
    expectInWarps<int>({{"%r = sarek.warp_reduce add %i1 : i32", count},
                        {R"(%lanes = sarek.ballot %true
                            %bits = math.ctpop %lanes : i64
                            %r = arith.trunci %bits : i64 to i32)",
                         count}},
                       block);
}

SAREK_TEST_F(WarpTest, Warp, Reductions) {
  expectReductions<int32_t>(64);
  expectReductions<float>({8, 8});
  expectReductions<double>({32, 3});
  expectReductions<int16_t>({1, 32});
}

SAREK_TEST_F(WarpTest, Warp, VotesAndBallots) {
  auto vote = [](const std::string &code,
                 int64_t (*result)(const Longs &, int)) {
    return GroupOp<int64_t>{"%bit = arith.trunci %v : i64 to i1\n" + code,
                            forEachLane<int64_t>(result)};
  };
  std::string widen = "\n%r = arith.extui %vote : i1 to i64";
  std::vector<GroupOp<int64_t>> ops = {
      vote("%vote = sarek.vote any %bit" + widen,
           [](const Longs &bits, int) { return std::ranges::max(bits); }),
      vote("%vote = sarek.vote all %bit" + widen,
           [](const Longs &bits, int) { return std::ranges::min(bits); }),
      vote("%vote = sarek.shuffle xor %bit, %i1 : i1" + widen,
           [](const Longs &bits, int lane) {
             return bits[std::min<size_t>(lane ^ 1, bits.size() - 1)];
           }),
      vote("%r = sarek.ballot %bit", [](const Longs &bits, int) {
        int64_t mask = 0;
        for (size_t lane = 0; lane < bits.size(); ++lane)
          mask |= bits[lane] << lane;
        return mask;
      })};
  Longs bits = convert<int64_t>(randomInts(192, 0, 1));
  std::fill_n(bits.begin(), 63, 0);
  std::fill_n(bits.begin() + 63, 64, 1);
  for (Dim block : {Dim(64), Dim(12, 8), Dim(48), Dim(3), Dim(1)})
    expectInGroups(ops, kWarpSize, block, bits);
}

SAREK_TEST_F(WarpTest, Warp, BarrierOrdersMemoryInALoopOfItsOwnLength) {
  int size = kWarpSize;
  expectInGroups<int>({{R"(
    %tile = sarek.shared : memref<96xi32, #shared>
    %warp = sarek.warp_id
    %size = sarek.warp_size
    %last = arith.subi %size, %c1 : index
    %peer = arith.xori %own, %last : index
    %r = scf.for %i = %c0 to %warp step %c1 iter_args(%a = %v) -> i32 {
      memref.store %a, %tile[%own] : memref<96xi32, #shared>
      sarek.warp_barrier
      %b = memref.load %tile[%peer] : memref<96xi32, #shared>
      sarek.warp_barrier
      %c = arith.addi %b, %i1 : i32
      scf.yield %c : i32
    })",
                        forEachLane<int>([=](const Ints &old, int t) {
                          int warp = t / size;
                          return old[warp % 2 ? t ^ (size - 1) : t] + warp;
                        })}},
                      96, 96, randomInts(192));
}

SAREK_TEST_F(WarpTest, Warp, LoopUntilAllLanesAgree) {
  for (int block : {75, 21})
    expectInGroups<int>({{R"(
    %r = sarek.loop (%a = %v) : (i32) -> i32 {
      %negative = arith.cmpi slt, %a, %i0 : i32
      %done = sarek.vote all %negative
      scf.if %done {
        sarek.break %a : i32
      }
      %b = arith.subi %a, %i1 : i32
      sarek.continue %b : i32
    })",
                          forEachLane<int>([](const Ints &old, int lane) {
                            return old[lane] - std::ranges::max(old) - 1;
                          })}},
                        kWarpSize, block, randomInts(2 * block, 0, 200));
}

// Each warp takes its own path, and keeps the results of its own last trip.
SAREK_TEST_F(WarpTest, Warp, NestedControlThatDiffersBetweenWarps) {
  constexpr const char *kCode = R"(
    %warp = sarek.warp_id : i32
    %odd = arith.trunci %warp : i32 to i1
    %own2 = sarek.local : memref<2xi32>
    memref.store %i0, %own2[%c0] : memref<2xi32>
    %r = scf.for %round = %c0 to %c2 step %c1 iter_args(%x = %v) -> i32 {
      %y = scf.for %i = %i0 to %warp step %i1 iter_args(%a = %x) -> i32 : i32 {
        %b = scf.if %odd -> i32 {
          %c = scf.for %j = %i0 to %i step %i1 iter_args(%d = %a) -> i32 : i32 {
            %e = sarek.shuffle down %d, %i1 : i32
            scf.yield %e : i32
          }
          scf.yield %c : i32
        } else {
          %most = sarek.warp_reduce max %a : i32
          %less = arith.subi %most, %a : i32
          scf.yield %less : i32
        }
        %trips = memref.load %own2[%c0] : memref<2xi32>
        %more = arith.addi %trips, %i1 : i32
        memref.store %more, %own2[%c0] : memref<2xi32>
        scf.yield %b : i32
      }
      sarek.barrier
      %all = memref.load %own2[%c0] : memref<2xi32>
      %z = arith.addi %y, %all : i32
      scf.yield %z : i32
    })";
  auto apply = [](std::span<int> block) {
    for (int warp = 0; warp * kWarpSize < std::ssize(block); ++warp) {
      std::span<int> lanes = block.subspan(warp * kWarpSize);
      lanes = lanes.first(std::min<size_t>(kWarpSize, lanes.size()));
      for (int round = 1; round <= 2; ++round) {
        for (int i = 0; i < warp; ++i)
          forEachLane<int>([&](const Ints &old, int lane) {
            return warp % 2 ? old[std::min<size_t>(lane + i, old.size() - 1)]
                            : std::ranges::max(old) - old[lane];
          })(lanes);
        for (int &value : lanes)
          value += round * warp;
      }
    }
  };
  for (Dim block : {Dim(160), Dim(7, 5, 5)})
    expectInGroups<int>({{kCode, apply}}, block.count(), block,
                        randomInts(2 * block.count()));
}

SAREK_TEST_F(WarpTest, Warp, UnderControlThatIsUniformInEachWarp) {
  expectUnder(R"(%warp = sarek.warp_id
                 %c = arith.cmpi eq, %warp, %c0 : index)",
              {16, 6}, [&](int t) { return t < kWarpSize; });
  expectUnder(R"(%x = sarek.thread_id x
                 %c = arith.cmpi ult, %x, %c32 : index)",
              96, [](int t) { return t < 32; });
  expectUnder(R"(%y = sarek.thread_id y
                 %c = arith.cmpi eq, %y, %c1 : index)",
              {64, 3}, [](int t) { return t / 64 == 1; });
  expectUnder(R"(%x = sarek.thread_id x : i32
                 %warp = arith.divsi %x, %i32 : i32
                 %c = arith.trunci %warp : i32 to i1)",
              128, [](int t) { return t / 32 % 2 == 1; });
  expectUnder(R"(%first = sarek.shuffle idx %t, %i0 : i32
                 %c = arith.cmpi sge, %first, %i64 : i32)",
              96, [](int t) { return t >= 64; });
  expectUnder(R"(%x = sarek.thread_id x
                 %c = arith.cmpi uge, %x, %c32 : index)",
              70, [](int t) { return t >= 32; });
}

SAREK_TEST_F(WarpTest, Warp, RefusedUnderControlThatVariesInAWarp) {
  int size = kWarpSize, half = size / 2;
  auto below = [](int limit) {
    return guard(R"(%x = sarek.thread_id x
                    %c = arith.cmpi ult, %x, %c)" +
                 std::to_string(limit) + " : index");
  };
  expectRefused(guard("%c = arith.trunci %v : i32 to i1"), 32);
  expectRefused(below(half), 64);
  expectRefused(below(size + 1), 64);
  expectRefused(below(size), {size + half, 2});
  expectRefused(guard(R"(%y = sarek.thread_id y
                         %c = arith.cmpi eq, %y, %c0 : index)"),
                {half, 4});
  expectRefused(guard(R"(%other = sarek.shuffle xor %v, %i1 : i32
                         %c = arith.trunci %other : i32 to i1)"),
                32);
  // The second block's threads start at 48, in the middle of a warp's worth.
  expectRefused(guard(R"(%x = sarek.global_id x
                         %c = arith.cmpi ult, %x, %c64 : index)"),
                48);
  expectRefused(R"(%c = arith.trunci %v : i32 to i1
                   scf.if %c {
                     sarek.return
                   }
                   %r = sarek.shuffle idx %v, %i0 : i32 // refused)",
                32);
}

// A broadcast from a lane that is missing leaves the lanes their own values.
SAREK_TEST_F(WarpTest, Warp, RefusedUnderABroadcastFromAMissingLane) {
  auto broadcast = [](int lane) {
    return "%first = sarek.shuffle idx %t, %i" + std::to_string(lane) +
           " : i32\n%c = arith.cmpi sge, %first, %i32 : i32";
  };
  expectUnder(broadcast(7), 40, [](int t) { return t >= 32; });
  expectRefused(guard(broadcast(8)), 40);
}

SAREK_TEST_F(WarpTest, Warp, BarrierRefusedUnderACountOfUnequalWarps) {
  std::string source = getKernel({R"(
    %r = sarek.warp_reduce add %i1 : i32
    %whole = arith.cmpi eq, %r, %i32 : i32
    scf.if %whole {
      sarek.barrier // refused
    })"},
                                 "i32");
  Array<int> out = output<int>(64);
  launch(source, {1, 64}, {out.as({1, 64}), upload(Ints(64))});
  expectEqual(out, Ints(64, 32));
  expectError(source, {1, 40}, {output<int>(40).as({1, 40}), upload(Ints(40))},
              {SAREK_ERROR_COMPILE},
              {locate(source, "// refused"), "every thread of the block"});
}

SAREK_TEST_F(WarpTest, Warp, RefusedWithALaneThatDoesNotFit) {
  for (int lane : {kWarpSize, -1})
    expectRefused("%r = sarek.shuffle idx %v, %i" + std::to_string(lane) +
                      " : i32 // refused",
                  64);
}

SAREK_TEST_F(WarpTest, Warp, KernelDemandsAWarpSize) {
  constexpr const char *kSource = R"(
sarek.kernel @demand(%out: !ints) warp_size $SIZE {
  %size = sarek.warp_size : i32
  memref.store %size, %out[%c0] : !ints
})";
  auto demand = [&](int size) {
    return substitute(kSource, {{"SIZE", std::to_string(size)}});
  };
  Array<int> out = output<int>(1);
  expectError(demand(2), {1, 32}, {out}, {SAREK_ERROR_UNSUPPORTED},
              {"warp", std::to_string(kWarpSize)});
  launch(demand(kWarpSize), {1, 32}, {out});
  expectEqual(out, {kWarpSize});
}

SAREK_TEST(Warp, TwoLevelReduction) {
  constexpr const char *kSource = R"(
sarek.func @warpSum(%v: i32) -> i32 {
  %sum = sarek.loop (%d = %i16, %s = %v) : (i32, i32) -> i32 {
    %done = arith.cmpi eq, %d, %i0 : i32
    scf.if %done {
      sarek.break %s : i32
    }
    %other = sarek.shuffle down %s, %d : i32
    %t = arith.addi %s, %other : i32
    %half = arith.shrui %d, %i1 : i32
    sarek.continue %half, %t : i32, i32
  }
  sarek.return %sum : i32
}
sarek.kernel @reduce(%total: memref<i32>, %in: !ints) warp_size 32 {
  %parts = sarek.shared : memref<32xi32, #shared>
  %g = sarek.global_id x
  %lane = sarek.lane_id
  %warp = sarek.warp_id
  %leads = arith.cmpi eq, %lane, %c0 : index
  %v = memref.load %in[%g] : !ints
  %part = sarek.call @warpSum(%v) : (i32) -> i32
  sarek.superstep {
    scf.if %leads {
      memref.store %part, %parts[%warp] : memref<32xi32, #shared>
    }
  }
  %later = arith.cmpi ne, %warp, %c0 : index
  scf.if %later {
    sarek.return
  }
  %threads = sarek.block_dim x
  %warps = arith.divui %threads, %c32 : index
  %used = arith.cmpi ult, %lane, %warps : index
  %own = scf.if %used -> i32 {
    %w = memref.load %parts[%lane] : memref<32xi32, #shared>
    scf.yield %w : i32
  } else {
    scf.yield %i0 : i32
  }
  %sum = sarek.call @warpSum(%own) : (i32) -> i32
  scf.if %leads {
    %old = sarek.atomic add %total[], %sum : memref<i32>
  }
})";
  for (int block : {96, 1024}) {
    Ints in = randomInts(3 * block);
    Array<int> total = upload(Ints{0});
    launch(kSource, {3, block}, {total.as({}), upload(in)});
    expectEqual(total, {std::reduce(in.begin(), in.end())});
  }
}

} // namespace
} // namespace sarek::test
