// Loads and stores of tiles: edges, views, and arrays that threads use too.

#include "Matrix.h"

namespace sarek::test {
namespace {

/// A view of a buffer, in elements.
struct Plane {
  int rows, columns, rowStride, columnStride, offset;

  /// Where the element `i, j` of a tile at `origin` lies, if it is in the view.
  std::optional<int> find(std::array<int64_t, 2> origin, int i, int j) const {
    __int128 row = __int128(origin[0]) + i, column = __int128(origin[1]) + j;
    if (row < 0 || row >= rows || column < 0 || column >= columns)
      return std::nullopt;
    return static_cast<int>(offset + row * rowStride + column * columnStride);
  }

  View of(const View &buffer) const {
    return buffer.as({rows, columns}, {rowStride, columnStride}, offset);
  }
};

struct TileCopyTest : MatrixTest {
  static constexpr int kElements = 1000;

  /// Copies a tile of 8 x 24 elements from one view to another.
  void expectCopy(Plane to, std::array<int64_t, 2> target, Plane from,
                  std::array<int64_t, 2> source) {
    constexpr const char *kSource = R"(
!view = memref<?x?xi32, strided<[?, ?], offset: ?>>
sarek.kernel @copy(%out: !view, %in: !view, %at: !longs, %fill: i32) block [32, 1, 1] {
  %0 = memref.load %at[%c0] : !longs
  %1 = memref.load %at[%c1] : !longs
  %2 = memref.load %at[%c2] : !longs
  %3 = memref.load %at[%c3] : !longs
  %top = arith.index_cast %0 : i64 to index
  %left = arith.index_cast %1 : i64 to index
  %row = arith.index_cast %2 : i64 to index
  %column = arith.index_cast %3 : i64 to index
  %t = sarek.tile_load %in[%row, %column] fill %fill : !view -> !sarek.tile<8x24xi32>
  sarek.tile_store %t, %out[%top, %left] : !sarek.tile<8x24xi32> -> !view
})";
    Longs origins{target[0], target[1], source[0], source[1]};
    SCOPED_TRACE(testing::PrintToString(origins));
    Ints in = randomInts(kElements), expected(kElements, kUnwritten);
    Array<int> out = upload(expected);
    launch(kSource, {1},
           {to.of(out), from.of(upload(in)), upload(origins), 5555});
    for (int i = 0; i < 8; ++i)
      for (int j = 0; j < 24; ++j)
        if (std::optional<int> place = to.find(target, i, j)) {
          std::optional<int> element = from.find(source, i, j);
          expected[*place] = element ? in[*element] : 5555;
        }
    expectEqual(out, expected);
  }
};

SAREK_TEST_F(TileCopyTest, Tile, EdgesAndOrigins) {
  constexpr Plane kWide = {20, 31, 31, 1, 0};
  for (std::array<int64_t, 2> origin :
       std::initializer_list<std::array<int64_t, 2>>{{0, 0},
                                                     {12, 7},
                                                     {13, 8},
                                                     {19, 30},
                                                     {-3, 2},
                                                     {5, -23},
                                                     {-7, -1},
                                                     {20, 0},
                                                     {0, -24},
                                                     {int64_t(1) << 32, 0},
                                                     {2, -(int64_t(1) << 32)},
                                                     {INT64_MAX - 2, 0},
                                                     {0, INT64_MIN}}) {
    expectCopy(kWide, {1, 2}, kWide, origin);
    expectCopy(kWide, origin, kWide, {1, 2});
  }
  // The tile sticks out on all sides, or the view is empty.
  for (Plane small : {Plane{3, 5, 5, 1, 0}, Plane{0, 5, 5, 1, 0}}) {
    expectCopy(kWide, {0, 0}, small, {-2, -9});
    expectCopy(small, {-2, -9}, kWide, {0, 0});
  }
}

SAREK_TEST_F(TileCopyTest, Tile, StridedViews) {
  constexpr Plane kDense = {9, 24, 24, 1, 0};
  for (Plane plane : {Plane{9, 24, 27, 1, 3}, Plane{9, 24, 1, 9, 0},
                      Plane{9, 23, -80, 3, 641}, Plane{7, 24, 30, -1, 29}}) {
    expectCopy(kDense, {0, 0}, plane, {1, 0});
    expectCopy(plane, {1, 0}, kDense, {0, 0});
  }
  expectCopy(kDense, {0, 0}, {9, 24, 0, 1, 5}, {2, 1});
  expectCopy(kDense, {0, 0}, {9, 24, 2, 0, 5}, {2, 1});
}

SAREK_TEST_F(MatrixTest, Tile, ElementsOfEverySize) {
  constexpr const char *kSource = R"(
!T = !sarek.var<T>
!m = memref<?x?x!T>
sarek.kernel @transpose<T: any>(%out: !m, %in: !m) block [64, 1, 1] {
  %t = sarek.tile_load %in[%c0, %c0] : !m -> !sarek.tile<5x17x!T>
  %u = sarek.tile_transpose %t : !sarek.tile<5x17x!T> -> !sarek.tile<17x5x!T>
  sarek.tile_store %u, %out[%c0, %c0] : !sarek.tile<17x5x!T> -> !m
})";
  auto check = [&]<typename T>(T) {
    auto in = Matrix<T>::random(5, 15, -1, 2);
    Array<T> out = outputMatrix<T>(17, 5);
    launch(kSource, {1}, {out, upload(in)});
    expectMatrix(
        out, {17, 5, [&](int i, int j) { return i < 15 ? in(j, i) : T(0); }});
  };
  check(Bool());
  check(uint8_t());
  check(Half());
  check(int64_t());
}

SAREK_TEST_F(MatrixTest, Tile, ViewsMadeInTheKernel) {
  constexpr const char *kSource = R"(
!m = memref<?x?xi32>
!part = memref<4x5xi32, strided<[?, 2], offset: ?>>
!turned = memref<5x4xi32, strided<[2, ?], offset: ?>>
sarek.kernel @views(%out: !m, %first: !m, %second: !m, %start: i32) block [16, 1, 1] {
  %block = sarek.block_id x
  %isFirst = arith.cmpi eq, %block, %c0 : index
  %in = arith.select %isFirst, %first, %second : !m
  %top = arith.index_cast %start : i32 to index
  %part = memref.subview %in[%top, 1] [4, 5] [1, 2] : !m to !part
  %turned = memref.transpose %part (i, j) -> (j, i) : !part to !turned
  %t = sarek.tile_load %turned[%c0, %c-1] fill %i77 : !turned -> !sarek.tile<6x6xi32>
  %row = arith.muli %block, %c6 : index
  sarek.tile_store %t, %out[%row, %c0] : !sarek.tile<6x6xi32> -> !m
})";
  auto first = Matrix<int>::random(7, 11, 0, 50);
  auto second = Matrix<int>::random(9, 13, 100, 150);
  Array<int> out = outputMatrix<int>(12, 6);
  launch(kSource, {2}, {out, upload(first), upload(second), 3});
  expectMatrix(out, {12, 6, [&](int i, int j) {
                       if (i % 6 == 5 || j == 0 || j == 5)
                         return 77;
                       return (i < 6 ? first : second)(2 + j, 1 + i % 6 * 2);
                     }});

  // The rows of the subview leave the smaller array, so its block stores
  // nothing.
  out = outputMatrix<int>(6, 6);
  expectError(kSource, {1}, {out, upload(first), upload(second), 4},
              {SAREK_ERROR_FAULT},
              {locate(kSource, "memref.subview"),
               "index 7 is outside axis 0 of size 7"});
  expectEqual(out.read(0, 36), Ints(36, kUnwritten));
}

// No barrier is written here: the loads and stores of tiles have their own.
SAREK_TEST_F(MatrixTest, Tile, SharedArraysAndTablesInAnyBlock) {
  constexpr const char *kSource = R"(
!stage = memref<20x20xi32, #shared>
!t = !sarek.tile<20x20xi32>
memref.global constant @row : memref<1x3xi32> = dense<[[1000, 2000, 3000]]>
sarek.kernel @mixed(%out: !ints, %in: !ints) {
  %x = sarek.thread_id x
  %y = sarek.thread_id y
  %width = sarek.block_dim x
  %height = sarek.block_dim y
  %start = arith.muli %y, %width : index
  %thread = arith.addi %start, %x : index
  %threads = arith.muli %width, %height : index
  %stage = sarek.shared : !stage
  scf.for %n = %thread to %c400 step %threads {
    %v = memref.load %in[%n] : !ints
    %i = arith.divui %n, %c20 : index
    %j = arith.remui %n, %c20 : index
    memref.store %v, %stage[%i, %j] : !stage
  }
  %t = sarek.tile_load %stage[%c1, %c0] : !stage -> !t
  %table = memref.get_global @row : memref<1x3xi32>
  %bias = sarek.tile_load %table[%c0, %c-2] : memref<1x3xi32> -> !sarek.tile<1x20xi32>
  %sum = sarek.tile_map(%t, %bias) : (!t, !sarek.tile<1x20xi32>) -> !t {
  ^bb0(%a: i32, %b: i32):
    %r = arith.addi %a, %b : i32
    sarek.yield %r : i32
  }
  %turned = sarek.tile_transpose %sum : !t -> !t
  sarek.tile_store %turned, %stage[%c0, %c0] : !t -> !stage
  scf.for %n = %thread to %c400 step %threads {
    %m = arith.subi %c399, %n : index
    %i = arith.divui %m, %c20 : index
    %j = arith.remui %m, %c20 : index
    %v = memref.load %stage[%i, %j] : !stage
    memref.store %v, %out[%m] : !ints
  }
})";
  auto in = Matrix<int>::random(20, 20, 0, 999);
  Matrix<int> expected(20, 20, [&](int j, int i) {
    return (i < 19 ? in(i + 1, j) : 0) + (j >= 2 && j < 5 ? (j - 1) * 1000 : 0);
  });
  for (Dim block : {Dim(1), Dim(7, 3), Dim(96), Dim(128), Dim(256)}) {
    Array<int> out = output<int>(400);
    launch(kSource, {1, block}, {out, upload(in.values)});
    expectEqual(out, expected.values);
  }
}

// A tile is a value: it keeps what it read when the array changes afterwards.
SAREK_TEST_F(MatrixTest, Tile, LoadsAndStoresOfOneArrayStayInOrder) {
  constexpr const char *kSource = R"(
!m = memref<?x?xi32>
!t = !sarek.tile<16x16xi32>
sarek.kernel @shift(%a: !m) block [64, 1, 1] {
  %old = sarek.tile_load %a[%c0, %c0] : !m -> !t
  scf.for %k = %c0 to %c3 step %c1 {
    %t = sarek.tile_load %a[%c0, %c1] fill %i-1 : !m -> !t
    %u = sarek.tile_transpose %t : !t -> !t
    sarek.tile_store %u, %a[%c0, %c0] : !t -> !m
  }
  sarek.tile_store %old, %a[%c16, %c0] : !t -> !m
})";
  auto in = Matrix<int>::random(32, 16, 0, 999);
  Matrix<int> top = in;
  for (int k = 0; k < 3; ++k)
    top = {16, 16, [&](int i, int j) { return i < 15 ? top(j, i + 1) : -1; }};
  Array<int> a = upload(in);
  launch(kSource, {1}, {a});
  expectMatrix(a, {32, 16, [&](int i, int j) {
                     return i < 16 ? top(i, j) : in(i - 16, j);
                   }});
}

} // namespace
} // namespace sarek::test
