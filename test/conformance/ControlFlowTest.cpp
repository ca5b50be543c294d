// Branches and loops of the scf dialect on which threads disagree.

#include "Support.h"

namespace sarek::test {
namespace {

SAREK_TEST_F(MapTest, ControlFlow, NestedBranchesWithResults) {
  expectMap(R"(
    %odd = arith.trunci %x : i32 to i1
    %a, %b = scf.if %odd -> (i32, i32) {
      %big = arith.cmpi sgt, %x, %i50 : i32
      %v = scf.if %big -> i32 {
        scf.yield %five : i32
      } else {
        %w = arith.muli %x, %id : i32
        scf.yield %w : i32
      }
      scf.yield %v, %i1 : i32, i32
    } else {
      %early = arith.cmpi slt, %id, %i200 : i32
      %v = arith.select %early, %i-7, %x : i32
      scf.yield %v, %i2 : i32, i32
    }
    %r = arith.muli %a, %b : i32)",
            [](int x, int id) {
              if (x % 2 == 1)
                return x > 50 ? 5 : x * id;
              return (id < 200 ? -7 : x) * 2;
            });
}

SAREK_TEST_F(MapTest, ControlFlow, StoresInBothArms) {
  expectMap(R"(
    %small = arith.cmpi slt, %x, %i20 : i32
    scf.if %small {
      memref.store %five, %out[%g] : !ints
    } else {
      memref.store %id, %out[%g] : !ints
      %odd = arith.trunci %x : i32 to i1
      scf.if %odd {
        memref.store %i-1, %out[%g] : !ints
      }
    }
    %stored = memref.load %out[%g] : !ints
    %r = arith.addi %stored, %x : i32)",
            [](int x, int id) {
              return x + (x < 20 ? 5 : x % 2 ? -1 : id);
            });
}

SAREK_TEST_F(MapTest, ControlFlow, UniformControlInsideVaryingControl) {
  expectMap(R"(
    %small = arith.cmpi slt, %x, %i20 : i32
    %r = scf.if %small -> i32 {
      %sum = scf.for %i = %i0 to %five step %i1 iter_args(%s = %i0) -> i32 : i32 {
        %odd = arith.trunci %i : i32 to i1
        %t = scf.if %odd -> i32 {
          memref.store %i, %out[%g] : !ints
          %u = arith.addi %s, %x : i32
          scf.yield %u : i32
        } else {
          scf.yield %s : i32
        }
        scf.yield %t : i32
      }
      scf.yield %sum : i32
    } else {
      %untouched = memref.load %out[%g] : !ints
      scf.yield %untouched : i32
    })",
            [](int x, int) { return x < 20 ? 2 * x : kUnwritten; });
}

SAREK_TEST_F(MapTest, ControlFlow, ForWithVaryingBoundsAndStep) {
  expectMap(R"(
    %low = arith.subi %i30, %x : i32
    %bits = arith.andi %id, %i7 : i32
    %step = arith.addi %bits, %i1 : i32
    %sum, %last = scf.for %i = %low to %x step %step
        iter_args(%s = %i0, %l = %i-1000) -> (i32, i32) : i32 {
      %t = arith.addi %s, %i : i32
      scf.yield %t, %i : i32, i32
    }
    %scaled = arith.muli %last, %i10000 : i32
    %r = arith.addi %scaled, %sum : i32)",
            [](int x, int id) {
              int sum = 0, last = -1000;
              for (int i = 30 - x; i < x; i += id % 8 + 1)
                sum += last = i;
              return last * 10000 + sum;
            });
}

SAREK_TEST_F(MapTest, ControlFlow, UniformValuesLeaveAVaryingLoop) {
  expectMap(R"(
    %n = arith.index_cast %x : i32 to index
    %a, %b, %flag = scf.for %i = %c0 to %n step %c3
        iter_args(%p = %i0, %q = %i1, %f = %false) -> (i32, i32, i1) {
      %next = arith.addi %p, %q : i32
      %flipped = arith.xori %f, %true : i1
      scf.yield %q, %next, %flipped : i32, i32, i1
    }
    %r = arith.select %flag, %a, %b : i32)",
            [](int x, int) {
              int p = 0, q = 1, trips = (x + 2) / 3;
              for (int i = 0; i < trips; ++i)
                p = std::exchange(q, p + q);
              return trips % 2 ? p : q;
            });
}

SAREK_TEST_F(MapTest, ControlFlow, NestedVaryingLoops) {
  expectMap(R"(
    %outer = arith.remui %x, %i7 : i32
    %r = scf.for %i = %i0 to %outer step %i1 iter_args(%a = %id) -> i32 : i32 {
      %mixed = arith.xori %a, %x : i32
      %inner = arith.andi %mixed, %i7 : i32
      %b = scf.for %j = %i to %inner step %i1 iter_args(%s = %a) -> i32 : i32 {
        %t = scf.for %k = %i0 to %five step %i2 iter_args(%u = %s) -> i32 : i32 {
          %jk = arith.muli %j, %k : i32
          %v = arith.addi %u, %jk : i32
          scf.yield %v : i32
        }
        scf.yield %t : i32
      }
      %next = arith.addi %b, %i1 : i32
      scf.yield %next : i32
    })",
            [](int x, int a) {
              for (int i = 0; i < x % 7; ++i, ++a)
                for (int j = i, inner = (a ^ x) & 7; j < inner; ++j)
                  a += j * (0 + 2 + 4);
              return a;
            });
}

SAREK_TEST_F(MapTest, ControlFlow, WhileRunsEachThreadToItsOwnEnd) {
  expectMap(R"(
    %end, %r = scf.while (%v = %x, %n = %i0) : (i32, i32) -> (i32, i32) {
      %more = arith.cmpi sgt, %v, %i1 : i32
      scf.condition(%more) %v, %n : i32, i32
    } do {
    ^body(%v: i32, %n: i32):
      %odd = arith.trunci %v : i32 to i1
      %next = scf.if %odd -> i32 {
        %triple = arith.muli %v, %i3 : i32
        %up = arith.addi %triple, %i1 : i32
        scf.yield %up : i32
      } else {
        %down = arith.shrui %v, %i1 : i32
        scf.yield %down : i32
      }
      %m = arith.addi %n, %i1 : i32
      scf.yield %next, %m : i32, i32
    })",
            [](int x, int) {
              int steps = 0;
              for (; x > 1; ++steps)
                x = x % 2 ? 3 * x + 1 : x / 2;
              return steps;
            });
}

SAREK_TEST_F(MapTest, ControlFlow, WhileWithEffectsBeforeItsCondition) {
  expectMap(R"(
    memref.store %i0, %out[%g] : !ints
    %wide = scf.while (%v = %x) : (i32) -> i64 {
      %old = memref.load %out[%g] : !ints
      %new = arith.addi %old, %i1000 : i32
      memref.store %new, %out[%g] : !ints
      %less = arith.subi %v, %i9 : i32
      %more = arith.cmpi sge, %less, %i0 : i32
      %long = arith.extsi %less : i32 to i64
      scf.condition(%more) %long : i64
    } do {
    ^body(%long: i64):
      %v = arith.trunci %long : i64 to i32
      scf.yield %v : i32
    }
    %rest = arith.trunci %wide : i64 to i32
    %trips = memref.load %out[%g] : !ints
    %r = arith.addi %trips, %rest : i32)",
            [](int x, int) { return (x / 9 + 1) * 1000 + x % 9 - 9; });
}

SAREK_TEST_F(MapTest, ControlFlow, IndexSwitch) {
  expectMap(R"(
    %digit = arith.remui %x, %i10 : i32
    %shifted = arith.subi %digit, %i2 : i32
    %key = arith.index_cast %shifted : i32 to index
    %r = scf.index_switch %key -> i32
    case -1 {
      scf.yield %id : i32
    }
    case 4 {
      %uniform = arith.index_cast %five : i32 to index
      %v = scf.index_switch %uniform -> i32
      case 5 {
        scf.yield %i50 : i32
      }
      default {
        scf.yield %i60 : i32
      }
      scf.yield %v : i32
    }
    case 4294967296 {
      scf.yield %i-1 : i32
    }
    default {
      scf.yield %x : i32
    })",
            [](int x, int id) {
              return x % 10 == 1 ? id : x % 10 == 6 ? 50 : x;
            });
}

// The tests overlap, so each arm needs the masks of all before it.
SAREK_TEST_F(MapTest, ControlFlow, LongChainOfBranches) {
  constexpr int kArms = 40;
  std::string chain =
      "%r" + std::to_string(kArms) + " = arith.addi %x, %id : i32";
  for (int arm = kArms - 1; arm >= 0; --arm)
    chain = substitute(R"(
      %bound$N = arith.constant $BOUND : i32
      %below$N = arith.cmpi slt, %x, %bound$N : i32
      %r$N = scf.if %below$N -> i32 {
        memref.store %bound$N, %out[%g] : !ints
        %stored = memref.load %out[%g] : !ints
        scf.yield %stored : i32
      } else {
        $REST
        scf.yield %r$LATER : i32
      })",
                       {{"N", std::to_string(arm)},
                        {"LATER", std::to_string(arm + 1)},
                        {"BOUND", std::to_string(2 * arm + 2)},
                        {"REST", chain}});
  expectMap(chain + "\n%r = arith.addi %r0, %i1 : i32", [](int x, int id) {
    return (x < 2 * kArms ? x / 2 * 2 + 2 : x + id) + 1;
  });
}

SAREK_TEST_F(MapTest, ControlFlow, UnrollHintChangesNoValue) {
  expectMap(R"(
    %a = scf.for %i = %i1 to %x step %i3 iter_args(%s = %i0) -> i32 : i32 {
      %t = arith.addi %s, %i : i32
      scf.yield %t : i32
    } {sarek.unroll = 4}
    %b = scf.for %i = %i0 to %five step %i1 iter_args(%s = %a) -> i32 : i32 {
      %t = arith.addi %s, %s : i32
      scf.yield %t : i32
    } {sarek.unroll = 3}
    %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %b) -> i32 {
      %t = arith.addi %s, %id : i32
      scf.yield %t : i32
    } {sarek.unroll = 8})",
            [](int x, int id) {
              int sum = 0;
              for (int i = 1; i < x; i += 3)
                sum += i;
              return 32 * sum + 3 * id;
            });
}

constexpr const char *kTrips = R"(
sarek.kernel @trips(%out: memref<?x$T>, %bounds: memref<?x3x$T>) {
  %row = sarek.$ID x
  %low = memref.load %bounds[%row, %c0] : memref<?x3x$T>
  %high = memref.load %bounds[%row, %c1] : memref<?x3x$T>
  %step = memref.load %bounds[%row, %c2] : memref<?x3x$T>
  %one = arith.constant 1 : $T
  %sum = scf.for $UNSIGNED %i = %low to %high step %step
      iter_args(%s = %one) -> $T : $T {
    %twice = arith.addi %s, %s : $T
    %thrice = arith.addi %twice, %s : $T
    %t = arith.addi %thrice, %i : $T
    scf.yield %t : $T
  }
  memref.store %sum, %out[%row] : memref<?x$T>
})";

struct CounterTest : DeviceTest {
  /// Tries the bounds as varying values, and as uniform ones.
  template <typename T>
  void expectNoWrap(const std::string &type) {
    using Signed = std::make_signed_t<T>;
    constexpr __int128 kMax =
        (__int128(1) << std::numeric_limits<T>::digits) - 1;
    constexpr __int128 kMin = std::is_signed_v<T> ? -kMax - 1 : 0;
    constexpr __int128 kAllOnes = std::is_signed_v<T> ? -1 : kMax;
    std::vector<std::array<__int128, 3>> rows = {
        {kMax - 5, kMax, 1},     {kMax - 5, kMax, 3},
        {kMax - 1, kMax, kMax},  {kMin, kMax, kMax / 2},
        {kMin, kMax, kMax},      {kMin, kMin + 3, 2},
        {kMax, kMin, 1},         {kMax, kMax, 1},
        {0, kMax, kMax / 2 + 1}, {0, 10, 0},
        {10, 0, kAllOnes},       {0, 10, kAllOnes},
        {0, 10, kMin},           {kMax / 2, kMax / 2 + 9, 2}};
    std::vector<Signed> bounds, expected;
    for (auto [low, high, step] : rows) {
      bounds.insert(bounds.end(), {Signed(low), Signed(high), Signed(step)});
      uint64_t sum = 1;
      for (__int128 i = low; step > 0 && i < high; i += step)
        sum = 3 * sum + i;
      expected.push_back(sum);
    }
    int count = std::ssize(rows);
    for (bool varying : {true, false}) {
      Array<Signed> out = output<Signed>(count);
      launch(substitute(kTrips,
                        {{"T", type},
                         {"ID", varying ? "thread_id" : "block_id"},
                         {"UNSIGNED", std::is_signed_v<T> ? "" : "unsigned"}}),
             varying ? Size{1, count} : Size{count, 2},
             {out, upload(bounds).as({count, 3})});
      expectEqual(out, expected);
    }
  }
};

SAREK_TEST_F(CounterTest, ControlFlow, CounterNeverWraps) {
  expectNoWrap<int8_t>("i8");
  expectNoWrap<int32_t>("i32");
  expectNoWrap<int64_t>("index");
}

SAREK_TEST_F(CounterTest, ControlFlow, UnsignedCounterNeverWraps) {
  expectNoWrap<uint32_t>("i32");
}

SAREK_TEST_F(MapTest, ControlFlow, ConstantStepNearTheMaximum) {
  expectMap(R"(
    %low = arith.subi %i2147483647, %x : i32
    %a = scf.for %i = %low to %i2147483647 step %i7
        iter_args(%n = %i0) -> i32 : i32 {
      %m = arith.addi %n, %i1 : i32
      scf.yield %m : i32
    } {sarek.unroll = 4}
    %r = scf.for %i = %i-2147483648 to %i2147483647 step %i1073741824
        iter_args(%n = %a) -> i32 : i32 {
      %m = arith.addi %n, %i100 : i32
      scf.yield %m : i32
    })",
            [](int x, int) { return (x + 6) / 7 + 400; });
}

SAREK_TEST_F(MapTest, ControlFlow, NoTripsFromFarBeyondTheEnd) {
  expectMap(R"(
    %high = arith.subi %i2147483000, %x : i32
    %low = arith.addi %id, %i-2147483648 : i32
    %a = scf.for %i = %high to %low step %i1
        iter_args(%n = %x) -> i32 : i32 {
      %m = arith.muli %n, %i3 : i32
      %k = arith.xori %m, %i : i32
      scf.yield %k : i32
    }
    %r = scf.for %i = %high to %i-2000000000 step %i3
        iter_args(%n = %a) -> i32 : i32 {
      %m = arith.muli %n, %i3 : i32
      %k = arith.xori %m, %i : i32
      scf.yield %k : i32
    })",
            [](int x, int) { return x; });
}

SAREK_TEST_F(MapTest, ControlFlow, HugeStepsToANearEnd) {
  expectMap(R"(
    %low = arith.addi %x, %i-2147483648 : i32
    %r = scf.for %i = %low to %i1073741823 step %i1073741824
        iter_args(%n = %x) -> i32 : i32 {
      %m = arith.muli %n, %i3 : i32
      %k = arith.xori %m, %i1 : i32
      scf.yield %k : i32
    })",
            [](int x, int) { return ((x * 3 ^ 1) * 3 ^ 1) * 3 ^ 1; });
}

// Folding sees the constants, and must read them all as unsigned.
SAREK_TEST(ControlFlow, UnsignedConstantsWithTheirTopBit) {
  constexpr const char *kLoop = R"(
  scf.execute_region {
    %begin = arith.constant $BEGIN : $TYPE
    %end = arith.constant $END : $TYPE
    %step = arith.constant $STEP : $TYPE
    %hidden = arith.extui %zero : i1 to $TYPE
    %later = arith.addi %begin, %hidden : $TYPE
    %trips = scf.for unsigned %i = $FROM to %end step %step
        iter_args(%n = %i0) -> i32 : $TYPE {
      %m = arith.addi %n, %i1 : i32
      scf.yield %m : i32
    }
    memref.store %trips, %out[%c$AT] : !ints
    scf.yield
  })";
  for (int width : {8, 32, 64}) {
    uint64_t top = uint64_t{1} << (width - 1), last = 2 * top - 1;
    std::string type = "i" + std::to_string(width), loops;
    Ints expected;
    for (auto [begin, end] : {std::pair<uint64_t, uint64_t>(0, last),
                              {3, top},
                              {top + 1, last},
                              {last, 1}})
      for (uint64_t step : {top / 2, top, top + 5, last})
        for (const char *from : {"%begin", "%later"}) {
          loops += substitute(kLoop, {{"BEGIN", std::to_string(begin)},
                                      {"END", std::to_string(end)},
                                      {"STEP", std::to_string(step)},
                                      {"TYPE", type},
                                      {"FROM", from},
                                      {"AT", std::to_string(expected.size())}});
          expected.push_back(begin < end ? (end - begin - 1) / step + 1 : 0);
        }
    Array<int> out = output<int>(expected.size());
    launch("sarek.kernel @trips(%out: !ints, %zero: i1) {" + loops + "\n}",
           {1, 1}, {out, Bool()});
    expectEqual(out, expected);
  }
}

// What is uniform within a row of the block differs between rows, and a vector
// of lanes may span several rows.
SAREK_TEST(ControlFlow, ControlThatIsUniformInEachRow) {
  constexpr const char *kSource = R"(
sarek.kernel @rows(%out: memref<?x?xi32>, %trips: !ints) {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %column = sarek.global_id x : i32
  %n = memref.load %trips[%y] : !ints
  %none = arith.cmpi eq, %n, %i0 : i32
  scf.if %none {
    sarek.return
  }
  %sum = scf.for %i = %i0 to %n step %i1 iter_args(%s = %n) -> i32 : i32 {
    %left = arith.cmpi slt, %column, %i : i32
    %t = scf.if %left -> i32 {
      scf.yield %s : i32
    } else {
      %u = arith.addi %s, %column : i32
      scf.yield %u : i32
    }
    scf.yield %t : i32
  }
  memref.store %sum, %out[%y, %x] : memref<?x?xi32>
})";
  for (Dim block : {Dim(16, 16), Dim(5, 3), Dim(1, 64), Dim(4, 8)}) {
    int width = 2 * block.x, height = 2 * block.y;
    Ints trips = randomInts(height, 0, 5);
    Array<int> out = output<int>(width * height);
    launch(kSource, {{2, 2}, block}, {out.as({height, width}), upload(trips)});
    expectEqual(out, tabulate(width * height, [&](int i) {
                  int n = trips[i / width], x = i % width;
                  return n == 0 ? kUnwritten : n + x * std::min(n, x + 1);
                }));
  }
}

} // namespace
} // namespace sarek::test
