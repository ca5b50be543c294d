// Patterns of loads and stores, inactive lanes, aliasing and huge buffers.

#include "Support.h"

namespace sarek::test {
namespace {

/// Code that computes `%at`, a different place for each thread, and its twin.
struct Pattern {
  const char *code;
  int (*at)(int g);
};

const std::vector<Pattern> kPatterns = {
    {"%at = arith.subi %c999, %g : index", [](int g) { return 999 - g; }},
    {"%at = arith.muli %g, %c2 : index", [](int g) { return 2 * g; }},
    {"%at = arith.muli %g, %three : index", [](int g) { return 3 * g; }},
    {"%at = arith.xori %g, %three : index", [](int g) { return g ^ 3; }},
    {"%at = arith.xori %g, %c21 : index", [](int g) { return g ^ 21; }},
    {"%at = arith.ori %g, %c256 : index", [](int g) { return g | 256; }},
    {R"(%times = arith.muli %g, %c37 : index
        %at = arith.remui %times, %c257 : index)",
     [](int g) { return g * 37 % 257; }},
    {R"(%sum = arith.addi %g, %c250 : index
        %at = arith.andi %sum, %c255 : index)",
     [](int g) { return (g + 250) & 255; }},
    // Neighbouring threads are not neighbours where a narrow value wraps.
    {R"(%sum = arith.addi %id, %i100 : i32
        %byte = arith.trunci %sum : i32 to i8
        %at = arith.index_castui %byte : i8 to index)",
     [](int g) { return (g + 100) & 255; }},
    {R"(%sum = arith.addi %id, %i2147483601 : i32
        %long = arith.index_cast %sum : i32 to index
        %high = arith.shrui %long, %c55 : index
        %at = arith.addi %high, %g : index)",
     [](int g) { return g <= 46 ? g : g + 511; }}};

// Each pattern is used for a load and for a store, by all threads and by some.
constexpr const char *kPatternKernel = R"(
!rows = memref<?x1000x$T>
sarek.kernel @patterns(%loaded: !rows, %stored: !rows, %in: memref<?x$T>,
                       %active: memref<?xi1>, %three: index) {
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  %own = memref.load %in[%g] : memref<?x$T>
  %on = memref.load %active[%g] : memref<?xi1>
  $ROWS
})";

constexpr const char *kPatternRow = R"(
  scf.if %on {
    $AT
    %v = memref.load %in[%at] : memref<?x$T>
    memref.store %v, %loaded[%c$ROW, %g] : !rows
    memref.store %own, %stored[%c$ROW, %at] : !rows
  })";

struct PatternTest : DeviceTest {
  template <typename T>
  void expectPatterns(int block) {
    int count = std::ssize(kPatterns), threads = 256 / block * block;
    std::string rows;
    for (int row = 0; row < count; ++row)
      rows += substitute(kPatternRow, {{"AT", kPatterns[row].code},
                                       {"ROW", std::to_string(row)}});
    auto in = convert<T>(randomInts(1000, -128, 127));
    auto active = tabulate(threads, [&](int g) {
      return Bool(g < 128 || (g < 192 && g % 3 != 0) || g == threads - 1);
    });
    std::vector<T> loads(1000 * count, unwritten<T>()), stores = loads;
    Array<T> loaded = upload(loads), stored = upload(stores);
    launch(substitute(kPatternKernel, {{"ROWS", rows}, {"T", valueType<T>()}}),
           cover(threads, block),
           {loaded.as({count, 1000}), stored.as({count, 1000}), upload(in),
            upload(active), int64_t(3)});
    for (int row = 0; row < count; ++row)
      for (int g = 0; g < threads; ++g)
        if (active[g].byte) {
          loads[1000 * row + g] = in[kPatterns[row].at(g)];
          stores[1000 * row + kPatterns[row].at(g)] = in[g];
        }
    expectEqual(loaded, loads);
    expectEqual(stored, stores);
  }
};

SAREK_TEST_F(PatternTest, Access, PatternsOfFloats) {
  expectPatterns<float>(64);
}

SAREK_TEST_F(PatternTest, Access, PatternsOfBytes) {
  expectPatterns<int8_t>(100);
}

SAREK_TEST_F(PatternTest, Access, PatternsOfDoubles) {
  expectPatterns<double>(17);
}

SAREK_TEST(Access, ThreadXorAUniformValue) {
  constexpr const char *kSource = R"(
sarek.kernel @butterfly(%out: memref<?x?xi32>, %in: !ints) {
  %t = sarek.thread_id x
  %mask = sarek.block_id x
  %peer = arith.xori %t, %mask : index
  %v = memref.load %in[%peer] : !ints
  memref.store %v, %out[%mask, %t] : memref<?x?xi32>
})";
  Ints in = randomInts(128);
  for (int block : {64, 40}) {
    Array<int> out = output<int>(128 * block);
    launch(kSource, {128, block}, {out.as({128, block}), upload(in)});
    expectEqual(out, tabulate(128 * block, [&](int i) {
                  return in[(i % block) ^ (i / block)];
                }));
  }
}

SAREK_TEST(Access, GatherAndBroadcast) {
  constexpr const char *kSource = R"(
sarek.kernel @gather(%out: !ints, %in: !ints, %places: memref<?xi16>) {
  %g = sarek.global_id x
  %block = sarek.block_id x
  %quarter = arith.divui %g, %c4 : index
  %place = memref.load %places[%g] : memref<?xi16>
  %at = arith.index_cast %place : i16 to index
  %a = memref.load %in[%at] : !ints
  %b = memref.load %in[%block] : !ints
  %c = memref.load %in[%quarter] : !ints
  %ab = arith.muli %a, %b : i32
  %r = arith.addi %ab, %c : i32
  memref.store %r, %out[%g] : !ints
})";
  Ints in = randomInts(50);
  auto places = convert<int16_t>(randomInts(99, 0, 49));
  Array<int> out = output<int>(99);
  launch(kSource, {3, 33}, {out, upload(in), upload(places)});
  expectEqual(out, tabulate(99, [&](int g) {
                return in[places[g]] * in[g / 33] + in[g / 4];
              }));
}

SAREK_TEST(Access, UniformAddressTakesTheActiveThreadsValue) {
  constexpr const char *kSource = R"(
sarek.kernel @pick(%out: !ints, %chosen: !ints) {
  %block = sarek.block_id x
  %t = sarek.thread_id x : i32
  %lane = memref.load %chosen[%block] : !ints
  %mixed = arith.xori %t, %lane : i32
  %mine = arith.cmpi eq, %mixed, %i0 : i32
  scf.if %mine {
    %v = arith.muli %t, %t : i32
    memref.store %v, %out[%block] : !ints
  }
})";
  Array<int> out = output<int>(40);
  launch(kSource, {40, 37},
         {out, upload(tabulate(40, [](int i) { return i; }))});
  expectEqual(out,
              tabulate(40, [](int i) { return i < 37 ? i * i : kUnwritten; }));
}

SAREK_TEST(Access, NarrowingStoreOfOneThreadLeavesItsNeighbours) {
  constexpr const char *kSource = R"(
sarek.kernel @one(%out: memref<?x$T>, %in: !longs) block [16, 1, 1] {
  %g = sarek.global_id x
  %t = sarek.thread_id x
  %wide = memref.load %in[%g] : !longs
  %square = arith.muli %wide, %wide : i64
  %high = arith.shrui %square, %l3 : i64
  %narrow = arith.trunci %high : i64 to $T
  %bit = arith.shli %c1, %t : index
  %chosen = arith.cmpi eq, %bit, %c32 : index
  scf.if %chosen {
    memref.store %narrow, %out[%g] : memref<?x$T>
  }
})";
  auto in = convert<int64_t>(randomInts(48, 1 << 20, 1 << 30));
  auto check = [&]<typename T>(T other) {
    Array<T> out = upload(std::vector(48, other));
    launch(substitute(kSource, {{"T", valueType<T>()}}), {3},
           {out, upload(in)});
    expectEqual(out, tabulate(48, [&](int g) {
                  return g % 16 == 5 ? T(in[g] * in[g] >> 3) : other;
                }));
  };
  check(int8_t(-1));
  check(int16_t(-1));
  check(-1);
}

SAREK_TEST(Access, InactiveLanesDoNotFault) {
  constexpr const char *kSource = R"(
sarek.kernel @wild(%out: !ints, %in: !ints, %places: !longs, %far: index) {
  %tile = sarek.shared : memref<128xi32, #shared>
  %own = sarek.local : memref<128xi32>
  %g = sarek.global_id x
  %long = memref.load %places[%g] : !longs
  %at = arith.index_cast %long : i64 to index
  %valid = arith.cmpi ult, %at, %c128 : index
  scf.if %valid {
    %a = memref.load %in[%at] : !ints
    memref.store %a, %tile[%at] : memref<128xi32, #shared>
    memref.store %a, %own[%at] : memref<128xi32>
    %b = memref.load %tile[%at] : memref<128xi32, #shared>
    %c = memref.load %own[%at] : memref<128xi32>
    memref.store %b, %out[%at] : !ints
    %old = sarek.atomic add %out[%at], %c : !ints
  }
  %never = arith.cmpi eq, %long, %l999 : i64
  scf.if %never {
    %next = arith.addi %far, %g : index
    %a = memref.load %in[%far] : !ints
    %b = memref.load %in[%next] : !ints
    memref.store %a, %out[%next] : !ints
    memref.store %b, %out[%far] : !ints
    %old = sarek.atomic add %out[%far], %i1 : !ints
  }
  %trips = arith.index_castui %never : i1 to index
  scf.for %i = %c0 to %trips step %c1 {
    %a = memref.load %in[%far] : !ints
    memref.store %a, %out[%g] : !ints
  }
})";
  constexpr int64_t kFar = int64_t(1) << 44;
  auto isValid = [](int g) { return g % 3 == 1 && g < 70; };
  Ints in = randomInts(128);
  Longs places = tabulate(128, [&](int64_t g) {
    return isValid(g) ? g
                      : std::array{kFar, -kFar, kFar >> 14, -kFar >> 14}[g % 4];
  });
  Array<int> out = output<int>(128);
  launch(kSource, {2, 64}, {out, upload(in), upload(places), kFar});
  expectEqual(out, tabulate(128, [&](int g) {
                return isValid(g) ? 2 * in[g] : kUnwritten;
              }));
}

SAREK_TEST(Access, InactiveRowsDoNotFault) {
  constexpr const char *kSource = R"(
sarek.kernel @rows(%out: memref<?x?xi32>, %in: !ints, %places: !longs,
                   %limits: memref<?x?xi1>) {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %long = memref.load %places[%y] : !longs
  %at = arith.index_cast %long : i64 to index
  %on = memref.load %limits[%y, %x] : memref<?x?xi1>
  scf.if %on {
    %v = memref.load %in[%at] : !ints
    memref.store %v, %out[%y, %x] : memref<?x?xi32>
  }
})";
  Ints in = randomInts(12);
  Longs places =
      tabulate(12, [](int64_t y) { return y % 3 == 0 ? y : y << 40; });
  auto isOn = [](int i) { return i / 32 % 3 == 0 && i % 5 != 0; };
  for (Dim block : {Dim(32, 4), Dim(4, 6)}) {
    Array<int> out = output<int>(12 * 32);
    launch(kSource, cover({32, 12}, block),
           {out.as({12, 32}), upload(in), upload(places),
            upload(convert<Bool>(tabulate(12 * 32, isOn))).as({12, 32})});
    expectEqual(out, tabulate(12 * 32, [&](int i) {
                  return isOn(i) ? in[i / 32] : kUnwritten;
                }));
  }
}

// A store that rewrote its neighbours' old values would lose their updates.
SAREK_TEST(Access, BlocksInterleaveTheirBytes) {
  constexpr const char *kSource = R"(
sarek.kernel @interleave(%out: memref<?xi8>) {
  %t = sarek.thread_id x
  %block = sarek.block_id x
  %blocks = sarek.grid_dim x
  %n = memref.dim %out, %c0 : memref<?xi8>
  scf.for %i = %t to %n step %c64 {
    %owner = arith.remui %i, %blocks : index
    %mine = arith.cmpi eq, %owner, %block : index
    scf.if %mine {
      %v = arith.index_cast %block : index to i8
      memref.store %v, %out[%i] : memref<?xi8>
    }
  }
})";
  Array<int8_t> out = output<int8_t>(20000);
  launch(kSource, {5, 64}, {out});
  expectEqual(out, tabulate(20000, [](int i) { return int8_t(i % 5); }));
}

SAREK_TEST(Access, ArgumentsMayAlias) {
  constexpr const char *kSource = R"(
sarek.kernel @accumulate(%out: !ints, %in: !ints, %trips: index) {
  %g = sarek.global_id x
  %at = arith.muli %g, %c4 : index
  scf.for %i = %c0 to %trips step %c1 {
    %a = memref.load %in[%at] : !ints
    %b = memref.load %out[%at] : !ints
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %out[%at] : !ints
    %next = arith.addi %at, %c1 : index
    %again = memref.load %in[%at] : !ints
    memref.store %again, %out[%next] : !ints
  }
})";
  // Apart first: code that was specialized to that must not serve the rest.
  for (int shift : {400, 0, 1, 400}) {
    Ints values = randomInts(800);
    Array<int> data = upload(values);
    launch(kSource, {3, 33},
           {data.as({396}), data.as({396}, {}, shift), int64_t(3)});
    for (int at = 0; at < 396; at += 4)
      for (int i = 0; i < 3; ++i) {
        values[at] += values[at + shift];
        values[at + 1] = values[at + shift];
      }
    expectEqual(data, values);
  }
}

SAREK_TEST(Access, ArgumentThatIsOnlyReadSeesWritesThroughAnother) {
  constexpr const char *kSource = R"(
sarek.kernel @relay(%seen: !ints, %written: !ints, %read: !ints) {
  %g = sarek.global_id x
  %next = arith.addi %g, %c1 : index
  memref.store %i7, %written[%next] : !ints
  %v = memref.load %read[%g] : !ints
  memref.store %v, %seen[%g] : !ints
})";
  for (int threads : {1, 33}) {
    Array<int> seen = output<int>(threads), data = upload(Ints(34, 0));
    launch(kSource, {1, threads}, {seen, data, data.as({33}, {}, 1)});
    expectEqual(seen, Ints(threads, 7));
  }
}

// The distance in bytes would overflow if the origin were subtracted last.
SAREK_TEST(Access, IndexFromAHugeOriginMeetsAConstantOne) {
  constexpr const char *kSource = R"(
sarek.kernel @meet(%seen: !ints, %rows: memref<8x16xi32>, %keys: memref<?xi64>) {
  %origin = arith.constant $O : i64
  %six = arith.constant 6 : i64
  %last = arith.addi %origin, %six : i64
  %key = memref.load %keys[%c0] : memref<?xi64>
  %above = arith.maxsi %key, %origin : i64
  %within = arith.minsi %above, %last : i64
  %distance = arith.subi %within, %origin : i64
  %row = arith.index_cast %distance : i64 to index
  %narrow = arith.trunci %distance : i64 to i32
  %new = arith.addi %narrow, %i7 : i32
  memref.store %i1, %rows[%c0, %c0] : memref<8x16xi32>
  memref.store %new, %rows[%row, %c0] : memref<8x16xi32>
  %first = memref.load %rows[%c0, %c0] : memref<8x16xi32>
  memref.store %first, %seen[%c0] : !ints
})";
  for (int bits : {56, 57, 59, 62})
    for (int64_t origin : {(int64_t{1} << bits) - 1, -(int64_t{1} << bits)}) {
      Array<int> seen = output<int>(1), rows = upload(Ints(128, 0));
      launch(substitute(kSource, {{"O", std::to_string(origin)}}), {1, 1},
             {seen, rows.as({8, 16}), upload(std::vector{origin})});
      expectEqual(seen, Ints{7});
    }
}

SAREK_TEST(Access, AliasesOfAnotherType) {
  constexpr const char *kSource = R"(
sarek.kernel @pun(%ints: !ints, %floats: !floats) {
  %g = sarek.global_id x
  memref.store %i7, %ints[%g] : !ints
  memref.store %f1, %floats[%g] : !floats
  %bits = memref.load %ints[%g] : !ints
  %next = arith.addi %bits, %i1 : i32
  memref.store %next, %ints[%g] : !ints
})";
  Array<int> data = output<int>(33);
  View floats = data;
  floats.type = parseType("f32");
  launch(kSource, {1, 33}, {data, floats});
  expectEqual(data, Ints(33, std::bit_cast<int>(1.0F) + 1));
}

SAREK_TEST(Access, BuffersAtAnyOffset) {
  constexpr const char *kSource = R"(
sarek.kernel @copy(%out: !ints, %in: !ints) {
  %g = sarek.global_id x
  %first = arith.muli %g, %c4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %i = arith.addi %first, %k : index
    %v = memref.load %in[%i] : !ints
    memref.store %v, %out[%i] : !ints
  }
})";
  Ints in = randomInts(300);
  for (int offset : {0, 1, 2, 4}) {
    Array<int> out = output<int>(256 + offset);
    launch(kSource, {2, 32},
           {out.as({256}, {}, offset), upload(in).as({256}, {}, 3 * offset)});
    expectEqual(out, tabulate(256 + offset, [&](int i) {
                  return i < offset ? kUnwritten : in[i + 2 * offset];
                }));
  }
}

// Neighbouring accesses, which the optimizer combines into wide ones for a GPU:
// in buffers, and in a shared array that is also accessed one value at a time.
SAREK_TEST(Access, RunsOfNeighbours) {
  constexpr const char *kSource = R"(
!tile = memref<128x$T, #shared>
sarek.kernel @runs(%out: memref<?x$T>, %in: memref<?x$T>) block [32, 1, 1] {
  %tile = sarek.shared : !tile
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %global = arith.muli %g, %c4 : index
  %own = arith.muli %t, %c4 : index
  %mirror = arith.subi %c124, %own : index
  $LOADS
  $STORES
  sarek.barrier
  %one = memref.load %tile[%t] : !tile
  $READS
  $WRITES
})";
  auto check = [&]<typename T>(T) {
    auto repeat = [](const std::string &text) {
      std::string all;
      for (const char *k : {"0", "1", "2", "3"})
        all += substitute(text + "\n", {{"K", k}});
      return all;
    };
    std::string source = substitute(
        kSource,
        {{"T", valueType<T>()},
         {"LOADS", repeat("%g$K = arith.addi %global, %c$K : index\n"
                          "%v$K = memref.load %in[%g$K] : memref<?x$T>")},
         {"STORES", repeat("%o$K = arith.addi %own, %c$K : index\n"
                           "memref.store %v$K, %tile[%o$K] : !tile")},
         {"READS", repeat("%m$K = arith.addi %mirror, %c$K : index\n"
                          "%w$K = memref.load %tile[%m$K] : !tile")},
         {"WRITES", repeat("%s$K = sarek.binary add %w$K, %one : $T\n"
                           "memref.store %s$K, %out[%g$K] : memref<?x$T>")}});
    auto in = convert<T>(randomInts(256, -60, 60));
    Array<T> out = output<T>(256);
    launch(source, {2}, {out, upload(in)});
    expectEqual(out, tabulate(256, [&](int i) {
                  const T *tile = &in[i / 128 * 128];
                  int t = i % 128 / 4;
                  return T(tile[124 - 4 * t + i % 4] + tile[t]);
                }));
  };
  check(int8_t());
  check(Half());
  check(float());
  check(int64_t());
}

// The address is uniform, and far outside any memory.
SAREK_TEST(Access, NoneInALoopWithoutTrips) {
  constexpr const char *kSource = R"(
sarek.kernel @total(%out: !ints, %in: !ints, %range: memref<2xindex>) {
  %begin = memref.load %range[%c0] : memref<2xindex>
  %end = memref.load %range[%c1] : memref<2xindex>
  %sum = scf.for %i = %begin to %end step %c1 iter_args(%s = %i7) -> i32 {
    %v = memref.load %in[%i] : !ints
    %next = arith.addi %s, %v : i32
    scf.yield %next : i32
  }
  memref.store %sum, %out[%c0] : !ints
})";
  for (Dim block : {Dim(1), Dim(1, 8), Dim(8)}) {
    Array<int> out = output<int>(1);
    launch(kSource, {1, block},
           {out, output<int>(1), upload(Longs(2, int64_t{1} << 50))});
    expectEqual(out, {7});
  }
}

SAREK_TEST(Access, BufferPast2To31Elements) {
  constexpr const char *kSource = R"(
sarek.kernel @far(%flat: memref<?xi8>, %rows: memref<?x?xi8>, %row: i32) {
  %g = sarek.global_id x
  %n = memref.dim %flat, %c0 : memref<?xi8>
  %start = arith.subi %n, %c300 : index
  %forward = arith.addi %start, %g : index
  %a = memref.load %flat[%forward] : memref<?xi8>
  %scattered = arith.xori %forward, %c64 : index
  %b = memref.load %flat[%scattered] : memref<?xi8>
  %sum = arith.addi %a, %b : i8
  %last = arith.index_cast %row : i32 to index
  %width = memref.dim %rows, %c1 : memref<?x?xi8>
  %left = arith.subi %width, %c100 : index
  %column = arith.addi %left, %g : index
  memref.store %sum, %rows[%last, %column] : memref<?x?xi8>
})";
  // Small first: code that was specialized to that must not serve the rest.
  constexpr int64_t kWidth = 1 << 16;
  for (int height : {1, (1 << 15) + 1}) {
    int64_t count = height * kWidth;
    if (refusesToAllocate(count))
      return;
    Array<int8_t> data = allocate<int8_t>(count);
    auto end = convert<int8_t>(randomInts(512, -60, 60));
    data.write(count - 512, end);
    launch(kSource, {1, 70}, {data, data.as({height, kWidth}), height - 1});
    for (int g = 0; g < 70; ++g)
      end[412 + g] = end[212 + g] + end[(212 + g) ^ 64];
    expectEqual(data.read(count - 512, 512), end);
  }
}

} // namespace
} // namespace sarek::test
