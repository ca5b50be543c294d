// Thread, block and grid ids, and the shapes of launches.

#include "Support.h"

namespace sarek::test {
namespace {

// Each thread claims a row by an atomic, so that no id is trusted to place it.
constexpr const char *kRecordIds = R"(
sarek.kernel @ids(%out: memref<?x15x$T>, %next: !ints) {
  %claimed = sarek.atomic add %next[%c0], %i1 : !ints
  %row = arith.index_cast %claimed : i32 to index
  $STORES
})";

constexpr const char *kCount = R"(
sarek.kernel @count(%out: memref<?x?x?xi32>) {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %z = sarek.global_id z
  %depth = memref.dim %out, %c0 : memref<?x?x?xi32>
  %height = memref.dim %out, %c1 : memref<?x?x?xi32>
  %width = memref.dim %out, %c2 : memref<?x?x?xi32>
  %inX = arith.cmpi ult, %x, %width : index
  %inY = arith.cmpi slt, %y, %height : index
  %inZ = arith.cmpi ugt, %depth, %z : index
  %inXY = arith.andi %inX, %inY : i1
  %inside = arith.andi %inXY, %inZ : i1
  scf.if %inside {
    %old = memref.load %out[%z, %y, %x] : memref<?x?x?xi32>
    %new = arith.addi %old, %i1 : i32
    memref.store %new, %out[%z, %y, %x] : memref<?x?x?xi32>
  }
})";

struct IdsTest : DeviceTest {
  static Ints getIds(Size size, int block, int thread) {
    Ints ids;
    for (auto axis : {&Dim::x, &Dim::y, &Dim::z}) {
      int threads = size.block.*axis, blocks = size.grid.*axis;
      int t = thread % threads, b = block % blocks;
      ids.insert(ids.end(), {t, b, threads, blocks, b * threads + t});
      thread /= threads;
      block /= blocks;
    }
    return ids;
  }

  static std::string getKernel(const std::string &type) {
    std::string stores;
    int column = 0;
    for (std::string axis : {" x", " y", " z"})
      for (const char *op :
           {"thread_id", "block_id", "block_dim", "grid_dim", "global_id"})
        stores += substitute(
            "%v$N = sarek.$OP : $T\n"
            "memref.store %v$N, %out[%row, %c$N] : memref<?x15x$T>\n",
            {{"N", std::to_string(column++)}, {"OP", op + axis}});
    return substitute(kRecordIds, {{"STORES", stores}, {"T", type}});
  }

  template <typename T>
  void expectIds(const std::string &type, Size size) {
    int threads = size.block.count(), count = size.grid.count() * threads;
    Array<T> out = output<T>(15 * count);
    launch(getKernel(type), size, {out.as({count, 15}), upload(Ints{0})});
    Ints flat = convert<int>(out.read());
    auto rows = tabulate(count, [&](int i) {
      return Ints(flat.begin() + 15 * i, flat.begin() + 15 * (i + 1));
    });
    auto expected = tabulate(
        count, [&](int i) { return getIds(size, i / threads, i % threads); });
    if (hasResults())
      EXPECT_TRUE(std::multiset(rows.begin(), rows.end()) ==
                  std::multiset(expected.begin(), expected.end()));
  }

  void expectEachItemOnce(Dim items, Dim block) {
    Array<int> out = upload(Ints(items.count(), 0));
    launch(kCount, cover(items, block), {out.as({items.z, items.y, items.x})});
    expectEqual(out, Ints(items.count(), 1));
  }
};

SAREK_TEST_F(IdsTest, Ids, AsIndex) {
  expectIds<int64_t>("index", {{2, 3, 4}, {5, 3, 2}});
}

SAREK_TEST_F(IdsTest, Ids, AsI32) {
  expectIds<int>("i32", {{3, 1, 2}, {8, 4, 3}});
}

SAREK_TEST_F(IdsTest, Ids, BlocksOfOneAxis) {
  for (int block : {1, 3, 7, 17, 33, 100, 1024})
    for (int items : {2 * block + block / 2 + 1, 1})
      expectEachItemOnce(items, block);
}

SAREK_TEST_F(IdsTest, Ids, BlocksOfSeveralAxes) {
  expectEachItemOnce({13, 7, 5}, {5, 3, 2});
  expectEachItemOnce({3, 130}, {1, 64});
  expectEachItemOnce({37, 21}, {16, 16});
  expectEachItemOnce({3, 2, 70}, {2, 1, 32});
}

SAREK_TEST_F(IdsTest, Ids, EmptyBuffer) {
  launch(kCount, {2, 7}, {output<int>(0).as({1, 1, 0})});
}

SAREK_TEST(Ids, EmptyGridDoesNothing) {
  Array<int> out = upload(Ints(7, 0));
  for (Dim grid : {Dim(0), Dim(1, 0), Dim(1, 1, 0), Dim(0, 0, 0)}) {
    launch(kCount, {grid, 7}, {out.as({1, 1, 7})});
    expectEqual(out, Ints(7, 0));
  }
}

SAREK_TEST(Ids, GridPastTheDeviceLimit) {
  constexpr const char *kSource = R"(
sarek.kernel @tall(%out: memref<?x2xi32>) {
  %row = sarek.block_id $AXIS
  %t = sarek.thread_id $AXIS
  %id = sarek.global_id $AXIS : i32
  %blocks = sarek.grid_dim $AXIS : i32
  %v = arith.subi %blocks, %id : i32
  memref.store %v, %out[%row, %t] : memref<?x2xi32>
})";
  constexpr int kBlocks = 65535 + 70;
  for (bool isY : {true, false}) {
    Array<int> out = output<int>(2 * kBlocks);
    launch(substitute(kSource, {{"AXIS", isY ? "y" : "z"}}),
           isY ? Size{{1, kBlocks}, {1, 2}} : Size{{1, 1, kBlocks}, {1, 1, 2}},
           {out.as({kBlocks, 2})});
    expectEqual(out, tabulate(2 * kBlocks, [](int i) { return kBlocks - i; }));
  }
}

SAREK_TEST(Ids, KernelFixesItsBlock) {
  constexpr const char *kSource = R"(
sarek.kernel @fixed(%out: memref<?x?xi32>) block [6, 2, 1] {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %width = sarek.block_dim x : i32
  memref.store %width, %out[%y, %x] : memref<?x?xi32>
  sarek.return
})";
  for (Dim block : {Dim(0, 0, 0), Dim(6, 2)}) {
    Array<int> out = output<int>(36);
    launch(kSource, {3, block}, {out.as({2, 18})});
    expectEqual(out, Ints(36, 6));
  }
}

SAREK_TEST(Ids, GridStrideLoop) {
  constexpr const char *kSource = R"(
sarek.kernel @square(%data: !ints) {
  %g = sarek.global_id x
  %threads = sarek.block_dim x
  %blocks = sarek.grid_dim x
  %step = arith.muli %threads, %blocks : index
  %n = memref.dim %data, %c0 : !ints
  scf.for %i = %g to %n step %step {
    %v = memref.load %data[%i] : !ints
    %w = arith.muli %v, %v : i32
    memref.store %w, %data[%i] : !ints
  }
})";
  for (int count : {1001, 5}) {
    Ints in = randomInts(count);
    Array<int> data = upload(in);
    launch(kSource, {3, 33}, {data});
    expectEqual(data, tabulate(count, [&](int i) { return in[i] * in[i]; }));
  }
}

// A compiler may turn such guards into the bounds of its loop over threads.
SAREK_TEST(Ids, GuardsOnIds) {
  constexpr const char *kSource = R"(
sarek.kernel @guards(%out: !ints, %limit: i32) {
  %g = sarek.global_id x
  %t = sarek.thread_id x : i32
  %id = sarek.global_id x : i32
  $LEFT
  %holds = arith.cmpi $RELATION, %left, %limit : i32
  scf.if %holds {
    memref.store %id, %out[%g] : !ints
  }
})";
  struct Guard {
    const char *left, *relation;
    bool (*holds)(unsigned id, int limit);
  };
  for (Guard guard : std::initializer_list<Guard>{
           {"arith.addi %t, %i0", "slt",
            [](unsigned id, int limit) { return int(id % 40) < limit; }},
           {"arith.subi %id, %i50", "ult",
            [](unsigned id, int limit) { return id - 50 < unsigned(limit); }},
           {"arith.addi %id, %i2147483600", "sle",
            [](unsigned id, int limit) {
              return int(id + 2147483600) <= limit;
            }},
           {"arith.subi %i20, %t", "sge",
            [](unsigned id, int limit) { return int(20 - id % 40) >= limit; }},
           {"arith.addi %t, %i0", "eq",
            [](unsigned id, int limit) { return int(id % 40) == limit; }}})
    for (int limit : {INT_MIN, -3, 0, 17, 40, 61, INT_MAX}) {
      Array<int> out = output<int>(120);
      launch(
          substitute(kSource,
                     {{"LEFT", "%left = " + std::string(guard.left) + " : i32"},
                      {"RELATION", guard.relation}}),
          {3, 40}, {out, limit});
      SCOPED_TRACE(guard.left + (" against " + std::to_string(limit)));
      expectEqual(out, tabulate(120, [&](int i) {
                    return guard.holds(i, limit) ? i : kUnwritten;
                  }));
    }
}

SAREK_TEST(Ids, ScalarArgumentsOfEveryWidth) {
  constexpr const char *kSource = R"(
sarek.kernel @scalars(%a: i8, %b: f64, %c: i16, %out: memref<?xf64>, %d: i64,
                      %e: i1, %f: f32, %g: index, %h: i32) {
  %av = arith.sitofp %a : i8 to f64
  %cv = arith.sitofp %c : i16 to f64
  %dv = arith.sitofp %d : i64 to f64
  %ev = arith.uitofp %e : i1 to f64
  %fv = arith.extf %f : f32 to f64
  %long = arith.index_cast %g : index to i64
  %gv = arith.sitofp %long : i64 to f64
  %hv = arith.sitofp %h : i32 to f64
  memref.store %av, %out[%c0] : memref<?xf64>
  memref.store %b, %out[%c1] : memref<?xf64>
  memref.store %cv, %out[%c2] : memref<?xf64>
  memref.store %dv, %out[%c3] : memref<?xf64>
  memref.store %ev, %out[%c4] : memref<?xf64>
  memref.store %fv, %out[%c5] : memref<?xf64>
  memref.store %gv, %out[%c6] : memref<?xf64>
  memref.store %hv, %out[%c7] : memref<?xf64>
})";
  // Code that was specialized to the first values must not serve the others.
  for (int k : {1, 0, -3, 16}) {
    Array<double> out = output<double>(8);
    int64_t wide = k * (int64_t(1) << 40);
    launch(kSource, {1, 3},
           {int8_t(k), 0.1 * k, int16_t(300 * k), out, wide, Bool(k > 0),
            2.5F * k, wide + 1, k});
    expectEqual(out, {1.0 * k, 0.1 * k, 300.0 * k, 1.0 * wide, 1.0 * (k > 0),
                      2.5 * k, wide + 1.0, 1.0 * k});
  }
}

} // namespace
} // namespace sarek::test
