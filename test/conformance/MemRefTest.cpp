// Layouts and ranks of arguments, views, and buffers as values.

#include "Support.h"

namespace sarek::test {
namespace {

SAREK_TEST(MemRef, StridedArguments) {
  constexpr const char *kSource = R"(
!view = memref<?x?xi32, strided<[?, ?], offset: ?>>
sarek.kernel @copy(%out: !view, %in: !view) {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %v = memref.load %in[%y, %x] : !view
  memref.store %v, %out[%y, %x] : !view
})";
  struct Layout {
    int row, column, offset;
    int at(int i) const { return offset + i / 20 * row + i % 20 * column; }
  };
  constexpr Layout kDense = {20, 1, 0};
  Ints in = randomInts(400);
  for (auto [to, from] : std::initializer_list<std::array<Layout, 2>>{
           {kDense, kDense},
           {Layout{25, 1, 3}, Layout{1, 6, 0}},
           {Layout{-50, 2, 251}, Layout{-20, -1, 399}},
           {Layout{1, -7, 140}, Layout{0, 3, 5}},
           {kDense, Layout{7, 0, 1}},
           {kDense, Layout{0, 0, 399}}}) {
    Ints expected(400, kUnwritten);
    Array<int> out = upload(expected);
    launch(kSource, {{1, 2}, {20, 3}},
           {out.as({6, 20}, {to.row, to.column}, to.offset),
            upload(in).as({6, 20}, {from.row, from.column}, from.offset)});
    for (int i = 0; i < 120; ++i)
      expected[to.at(i)] = in[from.at(i)];
    expectEqual(out, expected);
  }
}

SAREK_TEST(MemRef, RanksZeroToFour) {
  constexpr const char *kSource = R"(
!padded = memref<3x?xi32, strided<[16, 2]>>
sarek.kernel @ranks(%out: memref<?x2x?x7xi32>, %cube: memref<?x?x?xi32>,
                    %plane: !padded, %line: memref<7xi32>, %point: memref<i32>) {
  %x = sarek.thread_id x
  %y = sarek.thread_id y
  %z = sarek.thread_id z
  %w = sarek.block_id x
  %a = memref.load %cube[%w, %z, %x] : memref<?x?x?xi32>
  %b = memref.load %plane[%y, %x] : !padded
  %c = memref.load %line[%x] : memref<7xi32>
  %d = memref.load %point[] : memref<i32>
  %ab = arith.muli %a, %b : i32
  %cd = arith.muli %c, %d : i32
  %r = arith.addi %ab, %cd : i32
  memref.store %r, %out[%w, %z, %y, %x] : memref<?x2x?x7xi32>
})";
  Ints in = randomInts(100);
  Array<int> data = upload(in), out = output<int>(210);
  launch(kSource, {5, {7, 3, 2}},
         {out.as({5, 2, 3, 7}), data.as({5, 2, 9}), data.as({3, 7}, {16, 2}),
          data.as({7}), data.as({}, {}, 99)});
  expectEqual(out, tabulate(210, [&](int i) {
                int x = i % 7, y = i / 7 % 3, wz = i / 21;
                return in[wz * 9 + x] * in[16 * y + 2 * x] + in[x] * in[99];
              }));
}

SAREK_TEST(MemRef, DimRankAndCast) {
  constexpr const char *kSource = R"(
!cube = memref<?x4x?xi32>
!loose = memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>
sarek.kernel @shape(%out: memref<?x3xindex>, %cube: !cube) {
  %t = sarek.thread_id x
  %size = memref.dim %cube, %t : !cube
  %rank = memref.rank %cube : !cube
  %loose = memref.cast %cube : !cube to !loose
  %fixed = memref.cast %loose : !loose to memref<3x4x5xi32>
  %four = memref.dim %loose, %c1 : !loose
  %v = memref.load %fixed[%t, %rank, %four] : memref<3x4x5xi32>
  %value = arith.index_cast %v : i32 to index
  memref.store %size, %out[%t, %c0] : memref<?x3xindex>
  memref.store %rank, %out[%t, %c1] : memref<?x3xindex>
  memref.store %value, %out[%t, %c2] : memref<?x3xindex>
})";
  Ints in = randomInts(60);
  Array<int64_t> out = output<int64_t>(9);
  launch(kSource, {1, 3}, {out.as({3, 3}), upload(in).as({3, 4, 5})});
  expectEqual(out, {3, 3, in[19], 4, 3, in[39], 5, 3, in[59]});
}

constexpr const char *kViewKernel = R"(
!matrix = memref<?x?xi32>
!line = memref<?xi32, strided<[?], offset: ?>>
!plane = memref<?x?xi32, strided<[?, ?], offset: ?>>
$GLOBALS
sarek.kernel @view(%out: !matrix, %in: !matrix, %two: index) {
  %x = sarek.thread_id x
  %y = sarek.global_id y
  $BODY
  memref.store %r, %out[%y, %x] : !matrix
})";

struct ViewTest : DeviceTest {
  /// `%in` has 24 rows of 40, and each element is its own position. `body`
  /// gives `%r` for 6 rows of 10 threads.
  void expectView(const std::string &body, int (*reference)(int y, int x),
                  const std::string &globals = "") {
    Array<int> out = output<int>(60);
    launch(substitute(kViewKernel, {{"BODY", body}, {"GLOBALS", globals}}),
           {{1, 2}, {10, 3}},
           {out.as({6, 10}),
            upload(tabulate(960, [](int i) { return i; })).as({24, 40}),
            int64_t(2)});
    expectEqual(out,
                tabulate(60, [&](int i) { return reference(i / 10, i % 10); }));
  }
};

SAREK_TEST_F(ViewTest, MemRef, SubviewOfASubview) {
  expectView(
      R"(
  %part = memref.subview %in[1, %two] [%c11, %c12] [%two, %c3] : !matrix to !plane
  %column = memref.subview %part[%two, %x] [%c9, 1] [1, 1] : !plane to !line
  %v = memref.load %column[%y] : !line
  %n = memref.dim %column, %c0 : !line
  %size = arith.index_cast %n : index to i32
  %r = arith.muli %v, %size : i32)",
      [](int y, int x) { return 9 * ((1 + 2 * (2 + y)) * 40 + 2 + 3 * x); });
}

SAREK_TEST_F(ViewTest, MemRef, SubviewWithVaryingSizeAndNegativeStride) {
  expectView(R"(
  %step = arith.subi %c-1, %y : index
  %start = arith.addi %x, %c30 : index
  %size = arith.addi %two, %y : index
  %length = arith.minui %size, %c5 : index
  %back = memref.subview %in[%y, %start] [1, %length] [1, %step] : !matrix to !line
  %n = memref.dim %back, %c0 : !line
  %last = arith.subi %n, %c1 : index
  %r = memref.load %back[%last] : !line)",
             [](int y, int x) {
               return 40 * y + 30 + x - (1 + y) * std::min(1 + y, 4);
             });
}

SAREK_TEST_F(ViewTest, MemRef, Transpose) {
  expectView(R"(
  %turned = memref.transpose %in (i, j) -> (j, i)
      : !matrix to memref<?x?xi32, strided<[1, ?]>>
  %rows = memref.dim %turned, %c0 : memref<?x?xi32, strided<[1, ?]>>
  %last = arith.subi %rows, %c1 : index
  %row = arith.subi %last, %y : index
  %r = memref.load %turned[%row, %x] : memref<?x?xi32, strided<[1, ?]>>)",
             [](int y, int x) { return 40 * x + 39 - y; });
}

SAREK_TEST_F(ViewTest, MemRef, CollapseAndExpand) {
  expectView(R"(
  %flat = memref.collapse_shape %in [[0, 1]] : !matrix into !ints
  %n = memref.dim %flat, %c0 : !ints
  %planes = arith.divui %n, %c60 : index
  %cube = memref.expand_shape %flat [[0, 1, 2]] output_shape [%planes, 6, 10]
      : !ints into memref<?x6x10xi32>
  %count = memref.dim %cube, %c0 : memref<?x6x10xi32>
  %plane = arith.subi %count, %two : index
  %r = memref.load %cube[%plane, %y, %x] : memref<?x6x10xi32>)",
             [](int y, int x) { return 14 * 60 + 10 * y + x; });
}

SAREK_TEST_F(ViewTest, MemRef, ExpandAndCollapseAStridedView) {
  expectView(
      R"(
  %column = memref.subview %in[0, %x] [%c24, 1] [1, 1] : !matrix to !line
  %split = memref.expand_shape %column [[0, 1]] output_shape [%c6, %c4]
      : !line into !plane
  %a = memref.load %split[%y, %two] : !plane
  %tall = memref.subview %in[%two, %x] [%c6, 1] [1, 1]
      : !matrix to memref<?x1xi32, strided<[?, 1], offset: ?>>
  %thin = memref.collapse_shape %tall [[0, 1]]
      : memref<?x1xi32, strided<[?, 1], offset: ?>> into !line
  %b = memref.load %thin[%y] : !line
  %r = arith.muli %a, %b : i32)",
      [](int y, int x) { return (40 * (4 * y + 2) + x) * (40 * (2 + y) + x); });
}

SAREK_TEST_F(ViewTest, MemRef, ViewsOfSharedAndLocalArrays) {
  expectView(
      R"(
  %tile = sarek.shared : memref<3x10xi32, #shared>
  %own = memref.alloca() : memref<2x3xi32>
  %ty = sarek.thread_id y
  %row = memref.subview %tile[%ty, 0] [1, 10] [1, 1] : memref<3x10xi32, #shared>
      to memref<10xi32, strided<[1], offset: ?>, #shared>
  %v = memref.load %in[%y, %x] : !matrix
  memref.store %v, %row[%x] : memref<10xi32, strided<[1], offset: ?>, #shared>
  %flat = memref.collapse_shape %own [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  memref.store %v, %flat[%c5] : memref<6xi32>
  sarek.barrier
  %a = memref.load %tile[%c1, %x] : memref<3x10xi32, #shared>
  %b = memref.load %own[%c1, %two] : memref<2x3xi32>
  %r = arith.muli %a, %b : i32)",
      [](int y, int x) { return (40 * (y / 3 * 3 + 1) + x) * (40 * y + x); });
}

SAREK_TEST_F(ViewTest, MemRef, ConstantTables) {
  expectView(
      R"(
  %primes = memref.get_global @primes : memref<2x3xi32>
  %sevens = memref.get_global @sevens : memref<10xi8>
  %scale = memref.get_global @scale : memref<f64>
  %row = arith.remui %y, %c2 : index
  %column = arith.remui %x, %c3 : index
  %prime = memref.load %primes[%row, %column] : memref<2x3xi32>
  %fixed = memref.load %primes[%c1, %c2] : memref<2x3xi32>
  %byte = memref.load %sevens[%x] : memref<10xi8>
  %real = memref.load %scale[] : memref<f64>
  %seven = arith.extsi %byte : i8 to i32
  %hundred = arith.fptosi %real : f64 to i32
  %a = arith.muli %prime, %hundred : i32
  %b = arith.muli %fixed, %seven : i32
  %r = arith.addi %a, %b : i32)",
      [](int y, int x) {
        return 100 * std::array{2, 3, 5, 7, 11, 13}[y % 2 * 3 + x % 3] - 7 * 13;
      },
      R"(
memref.global "private" constant @primes : memref<2x3xi32> = dense<[[2, 3, 5], [7, 11, 13]]>
memref.global constant @sevens : memref<10xi8> = dense<-7>
memref.global constant @scale : memref<f64> = dense<100.5>)");
}

constexpr const char *kChoiceKernel = R"(
sarek.kernel @choose(%a: !ints, %b: !ints, %keys: !ints, %three: i32) {
  %g = sarek.global_id x
  %key = memref.load %keys[%g] : !ints
  %odd = arith.trunci %key : i32 to i1
  $BODY
})";

struct ChoiceTest : DeviceTest {
  static constexpr int kCount = 99;

  /// `%a` has one element for each thread, and `%b` one more.
  void expectChoice(const std::string &body,
                    void (*reference)(int &a, int &b, int key)) {
    Ints a = randomInts(kCount), b = randomInts(kCount + 1, -1000, 1000, 2);
    Ints keys = randomInts(kCount, 0, 5, 3);
    Array<int> first = upload(a), second = upload(b);
    launch(substitute(kChoiceKernel, {{"BODY", body}}), {3, 33},
           {first, second, upload(keys), 3});
    for (int g = 0; g < kCount; ++g)
      reference(a[g], b[g], keys[g]);
    expectEqual(first, a);
    expectEqual(second, b);
  }
};

SAREK_TEST_F(ChoiceTest, MemRef, SelectedBuffers) {
  expectChoice(R"(
  %to = arith.select %odd, %a, %b : !ints
  %from = arith.select %odd, %b, %a : !ints
  %v = memref.load %from[%g] : !ints
  %n = memref.dim %from, %c0 : !ints
  %size = arith.index_cast %n : index to i32
  memref.store %size, %to[%g] : !ints
  %old = sarek.atomic add %to[%g], %v : !ints)",
               [](int &a, int &b, int key) {
                 if (key % 2)
                   a = b + kCount + 1;
                 else
                   b = a + kCount;
               });
}

SAREK_TEST_F(ChoiceTest, MemRef, YieldedViewsOfGlobalAndLocalMemory) {
  expectChoice(R"(
  %own = sarek.local : memref<2xi32>
  memref.store %i5, %own[%c1] : memref<2xi32>
  %slot = arith.index_cast %key : i32 to index
  %cell = scf.index_switch %slot -> memref<i32, strided<[], offset: ?>>
  case 0 {
    %v = memref.subview %a[%g] [1] [1] : !ints to memref<i32, strided<[], offset: ?>>
    scf.yield %v : memref<i32, strided<[], offset: ?>>
  }
  case 1 {
    %v = memref.subview %own[%slot] [1] [1]
        : memref<2xi32> to memref<i32, strided<[], offset: ?>>
    scf.yield %v : memref<i32, strided<[], offset: ?>>
  }
  default {
    %v = memref.subview %b[%g] [1] [1] : !ints to memref<i32, strided<[], offset: ?>>
    scf.yield %v : memref<i32, strided<[], offset: ?>>
  }
  memref.store %i70, %cell[] : memref<i32, strided<[], offset: ?>>
  %kept = memref.load %own[%c1] : memref<2xi32>
  %old = sarek.atomic add %a[%g], %kept : !ints)",
               [](int &a, int &b, int key) {
                 int own = 5;
                 (key == 0 ? a : key == 1 ? own : b) = 70;
                 a += own;
               });
}

SAREK_TEST_F(ChoiceTest, MemRef, BuffersTradePlacesInLoops) {
  for (const char *trips : {"%key", "%three"}) {
    std::string body = substitute(R"(
  %last, %other = scf.for %i = %i0 to $TRIPS step %i1
      iter_args(%from = %a, %to = %b) -> (!ints, !ints) : i32 {
    %v = memref.load %from[%g] : !ints
    %w = arith.addi %v, %i1 : i32
    memref.store %w, %to[%g] : !ints
    scf.yield %to, %from : !ints, !ints
  }
  memref.store %key, %other[%g] : !ints)",
                                  {{"TRIPS", trips}});
    auto varying = [](int &a, int &b, int key) {
      b = key % 2 ? a + key : key;
      a = key % 2 ? key : a + key;
    };
    auto uniform = [](int &a, int &b, int key) {
      b = std::exchange(a, key) + 3;
    };
    expectChoice(body, trips == std::string("%key") ? +varying : +uniform);
  }
}

SAREK_TEST_F(ChoiceTest, MemRef, ChosenBufferLivesAcrossBarriers) {
  expectChoice(R"(
  %start = scf.if %odd -> !ints {
    scf.yield %a : !ints
  } else {
    scf.yield %b : !ints
  }
  %end = sarek.loop (%i = %i0, %at = %start) : (i32, !ints) -> !ints {
    sarek.barrier
    %done = arith.cmpi eq, %i, %three : i32
    scf.if %done {
      sarek.break %at : !ints
    }
    %v = memref.load %at[%g] : !ints
    %w = arith.addi %v, %i1 : i32
    memref.store %w, %at[%g] : !ints
    %next = arith.addi %i, %i1 : i32
    sarek.continue %next, %b : i32, !ints
  }
  %old = sarek.atomic add %end[%g], %i100 : !ints)",
               [](int &a, int &b, int key) {
                 ++(key % 2 ? a : b);
                 b += 102;
               });
}

SAREK_TEST_F(ViewTest, MemRef, LoopCarriesAShrinkingView) {
  expectView(R"(
  %row = memref.subview %in[%y, 0] [1, %c40] [1, %c1] : !matrix to !line
  %rest = scf.for %i = %c0 to %x step %c1 iter_args(%v = %row) -> !line {
    %n = memref.dim %v, %c0 : !line
    %fewer = arith.subi %n, %c3 : index
    %w = memref.subview %v[%two] [%fewer] [1] : !line to !line
    scf.yield %w : !line
  }
  %n = memref.dim %rest, %c0 : !line
  %last = arith.subi %n, %c1 : index
  %r = memref.load %rest[%last] : !line)",
             [](int y, int x) { return 40 * y + 39 - x; });
}

} // namespace
} // namespace sarek::test
