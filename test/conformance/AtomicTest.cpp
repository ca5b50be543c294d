// Atomics in global and shared memory, and fences.

#include "Combiners.h"

namespace sarek::test {
namespace {

/// An op on `$CELL` with the value `%v`; `%old` is its result.
template <typename T>
struct Update {
  std::string code;
  T (*apply)(T old, T value);
};

/// Those whose final value does not depend on the order of the threads,
/// provided that float sums are exact.
template <typename T>
std::vector<Update<T>> getCommuting() {
  std::vector<Update<T>> updates;
  for (const auto &[name, combine] : getCombiners<T>())
    if (name != "mul")
      updates.push_back(
          {"%old = sarek.atomic " + name + " $CELL, %v : $M", combine});
  updates.push_back(
      {"%old = sarek.atomic sub $CELL, %v : $M", [](T a, T b) -> T {
         if constexpr (kIsFloat<T>)
           return a - b;
         else
           return Bits(a) - Bits(b);
       }});
  return updates;
}

template <typename T>
std::vector<Update<T>> getAll() {
  std::vector<Update<T>> updates = getCommuting<T>();
  updates.insert(
      updates.end(),
      {{"%old = sarek.atomic exch $CELL, %v : $M", [](T, T b) { return b; }},
       {R"(%old = sarek.atomic load $CELL : $M
           sarek.atomic store $CELL, %v : $M)",
        [](T, T b) { return b; }},
       {R"(%seven = sarek.literal 7 as $T
           %old = sarek.atomic cas $CELL, %v, %seven : $M)",
        [](T a, T b) { return isSame(a, b) ? T(7) : a; }}});
  return updates;
}

/// The kinds of `memref.atomic_rmw`.
template <typename T>
std::vector<Update<T>> getUpstream() {
  std::map<std::string, std::string> kinds = {
      {"add", "addi"},  {"min", "mins"}, {"max", "maxs"}, {"umin", "minu"},
      {"umax", "maxu"}, {"and", "andi"}, {"or", "ori"},   {"xor", "xori"}};
  if (kIsFloat<T>)
    kinds = {{"add", "addf"}, {"min", "minnumf"}, {"max", "maxnumf"}};
  auto spell = [](const std::string &kind) {
    return "%old = memref.atomic_rmw " + kind + " %v, $CELL : ($T, $M) -> $T";
  };
  std::vector<Update<T>> updates = {
      {spell("assign"), [](T, T b) { return b; }}};
  for (const auto &[name, combine] : getCombiners<T>())
    if (kinds.contains(name))
      updates.push_back({spell(kinds[name]), combine});
  return updates;
}

// Each update has a row of cells, which one block can work on in shared memory.
constexpr const char *kKernel = R"(
!rows = memref<?x?x$T>
!tile = memref<12x64x$T, #shared>
sarek.func @copy(%global: !rows, %tile: !tile, %inward: i1) {
  %t = sarek.thread_id x
  %threads = sarek.block_dim x
  %rows = memref.dim %global, %c0 : !rows
  %columns = memref.dim %global, %c1 : !rows
  sarek.barrier
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %t to %columns step %threads {
      scf.if %inward {
        %v = memref.load %global[%i, %j] : !rows
        memref.store %v, %tile[%i, %j] : !tile
      } else {
        %v = memref.load %tile[%i, %j] : !tile
        memref.store %v, %global[%i, %j] : !rows
      }
    }
  }
  sarek.barrier
}
sarek.kernel @update(%global: !rows, %olds: !rows, %values: memref<?x$T>) {
  %tile = sarek.shared : !tile
  %g = sarek.global_id x
  %columns = memref.dim %global, %c1 : !rows
  %column = arith.remui %g, %columns : index
  %v = memref.load %values[%g] : memref<?x$T>
  scf.if $SHARED {
    sarek.call @copy(%global, %tile, %true) : (!rows, !tile, i1) -> ()
  }
  $UPDATES
  scf.if $SHARED {
    sarek.call @copy(%global, %tile, %false) : (!rows, !tile, i1) -> ()
  }
})";

constexpr const char *kRow = R"(
  scf.if %true {
    $CODE
    memref.store %old, %olds[%c$ROW, %g] : !rows
  })";

struct AtomicTest : DeviceTest {
  /// Thread g updates cell g modulo the number of cells.
  template <typename T>
  void expectUpdates(const std::vector<Update<T>> &updates, bool shared,
                     Size size, const std::vector<T> &start,
                     const std::vector<T> &values) {
    int rows = std::ssize(updates), columns = std::ssize(start);
    int threads = std::ssize(values);
    std::string code;
    for (int row = 0; row < rows; ++row)
      code += substitute(kRow, {{"CODE", updates[row].code},
                                {"ROW", std::to_string(row)},
                                {"CELL", "$BUFFER[%c$ROW, %column]"}});
    auto expected =
        tabulate(rows * columns, [&](int i) { return start[i % columns]; });
    Array<T> cells = upload(expected), olds = output<T>(rows * threads);
    launch(
        substitute(kKernel, {{"UPDATES", code},
                             {"T", valueType<T>()},
                             {"SHARED", shared ? "%true" : "%false"},
                             {"BUFFER", shared ? "%tile" : "%global"},
                             {"M", shared ? "!tile" : "!rows"}}),
        size,
        {cells.as({rows, columns}), olds.as({rows, threads}), upload(values)});
    if (threads == columns)
      expectEqual(olds, expected);
    for (int row = 0; row < rows; ++row)
      for (int g = 0; g < threads; ++g) {
        T &cell = expected[row * columns + g % columns];
        cell = updates[row].apply(cell, values[g]);
      }
    expectEqual(cells, expected, [&](size_t i) {
      return updates[i / columns].code + " on " + describe(start[i % columns]) +
             " and " + describe(values[i % columns]);
    });
  }

  template <typename T>
  void expectOnEdgeValues(const std::vector<Update<T>> &updates, bool shared) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> edges = {0, 1, -1, -5, Limits::max(), Limits::lowest()};
    if constexpr (kIsFloat<T>)
      edges.insert(edges.end(), {-0.0, NAN});
    else
      edges.insert(edges.end(), {T(1) << (4 * sizeof(T)), 0x7654321});
    expectUpdates(updates, shared, {1, 64},
                  tabulate(64, [&](int i) { return edges[i / 8]; }),
                  tabulate(64, [&](int i) { return edges[i % 8]; }));
  }

  template <typename T>
  void expectEveryKind() {
    for (bool shared : {false, true}) {
      expectOnEdgeValues(getAll<T>(), shared);
      Size size = shared ? Size{1, 100} : Size{40, 100};
      Ints values = randomInts(size.grid.count() * 100);
      expectUpdates(getCommuting<T>(), shared, size, {0, -1, 500},
                    convert<T>(values));
    }
  }
};

SAREK_TEST_F(AtomicTest, Atomic, I32) { expectEveryKind<int32_t>(); }
SAREK_TEST_F(AtomicTest, Atomic, I64) { expectEveryKind<int64_t>(); }
SAREK_TEST_F(AtomicTest, Atomic, F32) { expectEveryKind<float>(); }
SAREK_TEST_F(AtomicTest, Atomic, F64) { expectEveryKind<double>(); }

SAREK_TEST_F(AtomicTest, Atomic, MemRefOps) {
  expectOnEdgeValues(getUpstream<int32_t>(), false);
  expectOnEdgeValues(getUpstream<float>(), true);
}

// The divisor comes from memory, so that the divisions keep their 64 bits.
SAREK_TEST(Atomic, AtSeveralQuotients) {
  constexpr const char *kSource = R"(
sarek.func @count(%bins: !ints, %x: index, %n: index) {
  %rest = arith.remui %x, %n : index
  %a = sarek.atomic add %bins[%rest], %i1 : !ints
  %fixed = arith.remsi %x, %c7 : index
  %b = sarek.atomic add %bins[%fixed], %i1000 : !ints
}
sarek.kernel @spread(%bins: !ints, %numbers: memref<2xindex>) {
  %g = sarek.global_id x
  %start = memref.load %numbers[%c0] : memref<2xindex>
  %n = memref.load %numbers[%c1] : memref<2xindex>
  %x = arith.addi %g, %start : index
  %y = arith.muli %x, %c3 : index
  %z = arith.addi %y, %c5 : index
  sarek.call @count(%bins, %x, %n) : (!ints, index, index) -> ()
  sarek.call @count(%bins, %y, %n) : (!ints, index, index) -> ()
  sarek.call @count(%bins, %z, %n) : (!ints, index, index) -> ()
})";
  for (int64_t start : {int64_t{0}, int64_t{1} << 40}) {
    Ints expected(300);
    Array<int> bins = upload(expected);
    launch(kSource, {2, 50}, {bins, upload(Longs{start, 300})});
    for (int64_t x = start; x < start + 100; ++x)
      for (int64_t each : {x, 3 * x, 3 * x + 5}) {
        expected[each % 300] += 1;
        expected[each % 7] += 1000;
      }
    expectEqual(bins, expected);
  }
}

// Threads that share an address still each see a different old value.
SAREK_TEST(Atomic, OldValuesFormAChain) {
  constexpr const char *kSource = R"(
sarek.kernel @chain(%cells: !ints, %tickets: !ints, %previous: !ints) {
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  %rest = arith.remui %id, %i3 : i32
  %active = arith.cmpi ne, %rest, %i0 : i32
  scf.if %active {
    %ticket = sarek.atomic add %cells[%c0], %i2 : !ints
    %before = sarek.atomic exch %cells[%c1], %id : !ints
    memref.store %ticket, %tickets[%g] : !ints
    memref.store %before, %previous[%g] : !ints
  }
})";
  constexpr int kThreads = 3300, kActive = 2200;
  Array<int> cells = upload(Ints{0, -1});
  Array<int> tickets = output<int>(kThreads), previous = output<int>(kThreads);
  launch(kSource, {33, 100}, {cells, tickets, previous});
  auto expectSorted = [&](Ints values, int last, int (*expected)(int)) {
    values.push_back(last);
    std::erase(values, kUnwritten);
    std::ranges::sort(values);
    expectEqual(values, tabulate(kActive + 1, expected));
  };
  expectSorted(tickets.read(), cells.read()[0], [](int i) { return 2 * i; });
  expectSorted(previous.read(), cells.read()[1],
               [](int i) { return i == 0 ? -1 : (3 * i - 1) / 2; });
}

SAREK_TEST(Atomic, LockFreeRetry) {
  constexpr const char *kSource = R"(
sarek.kernel @multiply(%product: memref<i64>, %factors: !longs) {
  %g = sarek.global_id x
  %factor = memref.load %factors[%g] : !longs
  %first = sarek.atomic load %product[] : memref<i64>
  sarek.loop (%expected = %first) : (i64) -> () {
    %wanted = arith.muli %expected, %factor : i64
    %seen = sarek.atomic cas %product[], %expected, %wanted : memref<i64>
    %won = arith.cmpi eq, %seen, %expected : i64
    scf.if %won {
      sarek.break
    }
    sarek.continue %seen : i64
  }
})";
  Longs factors = getFactors<int64_t>(660);
  Array<int64_t> product = upload(Longs{1});
  launch(kSource, {20, 33}, {product.as({}), upload(factors)});
  expectEqual(product, {int64_t(std::accumulate(factors.begin(), factors.end(),
                                                Bits(1), std::multiplies()))});
}

// The block that finishes last adds up what all the others have published.
SAREK_TEST(Atomic, FencesOrderALastBlockReduction) {
  constexpr const char *kSource = R"(
sarek.kernel @reduce(%total: memref<i32>, %parts: !ints, %done: memref<i32>,
                     %in: !ints) {
  %flag = sarek.shared : memref<i1, #shared>
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %block = sarek.block_id x
  %blocks = sarek.grid_dim x
  %v = memref.load %in[%g] : !ints
  %part = sarek.block_reduce add %v : i32
  %leads = arith.cmpi eq, %t, %c0 : index
  sarek.superstep {
    scf.if %leads {
      memref.store %part, %parts[%block] : !ints
      sarek.fence device
      %before = sarek.atomic add %done[], %i1 : memref<i32>
      sarek.fence device
      %others = arith.index_cast %before : i32 to index
      %count = arith.addi %others, %c1 : index
      %isLast = arith.cmpi eq, %count, %blocks : index
      memref.store %isLast, %flag[] : memref<i1, #shared>
    }
  }
  %isLast = memref.load %flag[] : memref<i1, #shared>
  scf.if %isLast {
    %threads = sarek.block_dim x
    %own = scf.for %i = %t to %blocks step %threads iter_args(%s = %i0) -> i32 {
      %w = memref.load %parts[%i] : !ints
      %u = arith.addi %s, %w : i32
      scf.yield %u : i32
    }
    %sum = sarek.block_reduce add %own : i32
    memref.store %sum, %total[] : memref<i32>
  }
})";
  Ints in = randomInts(300 * 33);
  Array<int> total = output<int>(1);
  launch(kSource, {300, 33},
         {total.as({}), output<int>(300), upload(Ints{0}).as({}), upload(in)});
  expectEqual(total, {std::reduce(in.begin(), in.end())});
}

SAREK_TEST(Atomic, BlockFenceOrdersALastThreadReduction) {
  constexpr const char *kSource = R"(
sarek.kernel @reduce(%totals: !ints, %in: !ints) block [100, 1, 1] {
  %tile = sarek.shared : memref<100xi32, #shared>
  %done = sarek.shared : memref<i32, #shared>
  %t = sarek.thread_id x
  %g = sarek.global_id x
  sarek.superstep {
    memref.store %i0, %done[] : memref<i32, #shared>
  }
  %v = memref.load %in[%g] : !ints
  memref.store %v, %tile[%t] : memref<100xi32, #shared>
  sarek.fence block
  %before = sarek.atomic add %done[], %i1 : memref<i32, #shared>
  %isLast = arith.cmpi eq, %before, %i99 : i32
  scf.if %isLast {
    sarek.fence block
    %sum = scf.for %i = %c0 to %c100 step %c1 iter_args(%s = %i0) -> i32 {
      %w = memref.load %tile[%i] : memref<100xi32, #shared>
      %u = arith.addi %s, %w : i32
      scf.yield %u : i32
    }
    %block = sarek.block_id x
    memref.store %sum, %totals[%block] : !ints
  }
})";
  Ints in = randomInts(500);
  Array<int> totals = output<int>(5);
  launch(kSource, {5}, {totals, upload(in)});
  expectEqual(totals, tabulate(5, [&](int b) {
                return std::reduce(&in[100 * b], &in[100 * b] + 100);
              }));
}

} // namespace
} // namespace sarek::test
