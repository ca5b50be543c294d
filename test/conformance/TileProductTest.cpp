// Matrix products of tiles. Most have small integers as factors, so that every
// order of summation gives the same bits.

#include "Matrix.h"

namespace sarek::test {
namespace {

constexpr const char *kProduct = R"(
!A = !sarek.var<A>
!B = !sarek.var<B>
!S = !sarek.var<S>
!left = memref<?x?x!A, strided<[?, ?], offset: ?>>
!right = memref<?x?x!B, strided<[?, ?], offset: ?>>
!sums = memref<?x?x!S>
!a = !sarek.tile<$M x $K x !A>
!b = !sarek.tile<$K x $N x !B>
!total = !sarek.tile<$M x $N x !S>
sarek.kernel @product<S: number, A: number, B: number>(%c: !sums, %a: !left, %b: !right) {
  %x = sarek.block_id x
  %y = sarek.block_id y
  %i = arith.muli %y, %c$M : index
  %j = arith.muli %x, %c$N : index
  %depth = memref.dim %a, %c1 : !left
  %start = sarek.tile_load %c[%i, %j] : !sums -> !total
  %end = scf.for %k = %c0 to %depth step %c$K iter_args(%total = %start) -> (!total) {
    %p = sarek.tile_load %a[%i, %k] : !left -> !a
    %q = sarek.tile_load %b[%k, %j] : !right -> !b
    %next = sarek.tile_matmul %p, %q, %total : !a, !b -> !total
    scf.yield %next : !total
  }
  sarek.tile_store %end, %c[%i, %j] : !total -> !sums
})";

struct Shape {
  int m, n, k;
};

/// How a factor lies in memory.
enum Storage : uint8_t { Dense, Transposed, Unaligned };

struct TileProductTest : MatrixTest {
  template <typename T>
  View store(const Matrix<T> &matrix, Storage storage) {
    int rows = matrix.rows, columns = matrix.columns;
    if (storage == Dense)
      return upload(matrix);
    if (storage == Transposed)
      return upload(matrix.transposed()).as({rows, columns}, {1, rows});
    Matrix<T> padded(rows, columns + 1, [&](int i, int j) {
      return j ? matrix(i, j - 1) : T(99);
    });
    return upload(padded).as({rows, columns}, {columns + 1, 1}, 1);
  }

  /// Adds the product of `a` and `b` to `c`.
  template <typename Sum>
  void multiply(Shape tile, Dim block, const Array<Sum> &c, const View &a,
                const View &b) {
    launch(substitute(kProduct, {{"M", std::to_string(tile.m)},
                                 {"N", std::to_string(tile.n)},
                                 {"K", std::to_string(tile.k)}}),
           {cover({c.shape[1], c.shape[0]}, {tile.n, tile.m}).grid, block},
           {c, a, b});
  }

  template <typename A, typename Sum, typename B = A>
  void expectProduct(Shape tile, Dim block, Shape size, Storage left = Dense,
                     Storage right = Dense) {
    SCOPED_TRACE(typeName<A>() + " by " + typeName<B>() + ", storage " +
                 std::to_string(left) + " and " + std::to_string(right));
    // Integers of 8 bits take all their values.
    int most = kIsFloat<A> ? 4 : 255;
    auto a = Matrix<A>::random(size.m, size.k, -most, most, 1);
    auto b = Matrix<B>::random(size.k, size.n, -most, most, 2);
    auto start = Matrix<Sum>::random(size.m, size.n, -99, 99, 3);
    Array<Sum> c = upload(start);
    multiply(tile, block, c, store(a, left), store(b, right));
    expectMatrix(c, multiplyAdd(a, b, start));
  }

  /// The error of a sum of `n` terms, in any order and with each step rounded
  /// or truncated, is below `n` units in the last place of their magnitudes'
  /// sum.
  template <typename T, typename Sum>
  void expectCloseProduct(Shape tile, Dim block) {
    constexpr int kSize = 64, kDepth = 96;
    auto fractions = [](int rows, int columns, int seed) {
      auto digits = Matrix<int>::random(rows, columns, -999999, 999999, seed);
      return Matrix<T>(rows, columns,
                       [&](int i, int j) { return digits(i, j) / 7e5; });
    };
    Matrix<T> a = fractions(kSize, kDepth, 1), b = fractions(kDepth, kSize, 2);
    Array<Sum> c = upload(Matrix<Sum>::random(kSize, kSize, 0, 0));
    multiply(tile, block, c, upload(a), upload(b));
    std::vector<Sum> actual = c.read(0, kSize * kSize);
    for (int at = 0; hasResults() && at < kSize * kSize; ++at) {
      long double sum = 0, magnitude = 0;
      for (int k = 0; k < kDepth; ++k) {
        long double term = double(a(at / kSize, k));
        term *= double(b(k, at % kSize));
        sum += term;
        magnitude += std::abs(term);
      }
      ASSERT_LE(std::abs(actual[at] - sum),
                kDepth * std::numeric_limits<Sum>::epsilon() * magnitude)
          << typeName<T>() << ", element " << at;
    }
  }
};

SAREK_TEST_F(TileProductTest, TileProduct, Floats) {
  constexpr Shape kTile = {32, 48, 16}, kSize = {50, 53, 41};
  expectProduct<Half, float>(kTile, 96, kSize);
  expectProduct<BFloat, float>(kTile, 96, kSize);
  expectProduct<float, float>(kTile, 96, kSize);
  expectProduct<double, double>(kTile, 96, kSize);
}

SAREK_TEST_F(TileProductTest, TileProduct, Integers) {
  constexpr Shape kTile = {16, 32, 32}, kSize = {19, 40, 70};
  expectProduct<int8_t, int>(kTile, 32, kSize);
  expectProduct<uint8_t, int>(kTile, 32, kSize);
  expectProduct<int8_t, int, uint8_t>(kTile, 32, kSize);
  expectProduct<uint8_t, int, int8_t>({64, 64, 64}, 128, {64, 80, 192}, Dense,
                                      Transposed);
}

SAREK_TEST_F(TileProductTest, TileProduct, IntegersWrap) {
  Array<int> c = upload(Matrix<int>::random(16, 32, INT_MAX, INT_MAX));
  multiply({16, 32, 32}, 32, c, upload(Matrix<int8_t>::random(16, 32, 1, 1)),
           upload(Matrix<int8_t>::random(32, 32, 1, 1)));
  expectEqual(c.read(0, 512), Ints(512, INT_MIN + 31));
}

SAREK_TEST_F(TileProductTest, TileProduct, OddShapesAndBlocks) {
  expectProduct<float, float>({5, 7, 3}, 1, {11, 9, 10});
  expectProduct<Half, float>({17, 9, 21}, {7, 3}, {20, 20, 50});
  expectProduct<BFloat, float>({1, 64, 16}, 256, {2, 100, 33});
}

// The loops have no trip, fewer trips than a pipeline has stages, and more.
SAREK_TEST_F(TileProductTest, TileProduct, ShapesOfTensorCores) {
  for (int depth : {0, 64, 448})
    expectProduct<BFloat, float>({64, 64, 64}, 128, {128, 64, depth});
  expectProduct<Half, float>({128, 128, 64}, 256, {136, 200, 328});
  expectProduct<Half, float>({16, 16, 16}, 32, {32, 48, 80});
}

SAREK_TEST_F(TileProductTest, TileProduct, TransposedAndUnalignedFactors) {
  constexpr Shape kTile = {64, 64, 64}, kSize = {72, 88, 136};
  expectProduct<BFloat, float>(kTile, 128, kSize, Dense, Transposed);
  expectProduct<BFloat, float>(kTile, 128, kSize, Transposed, Dense);
  expectProduct<BFloat, float>(kTile, 128, kSize, Unaligned, Unaligned);
}

// A product in tf32 would miss the bound for f32.
SAREK_TEST_F(TileProductTest, TileProduct, FractionsLoseNoBits) {
  expectCloseProduct<BFloat, float>({64, 64, 64}, 128);
  expectCloseProduct<float, float>({32, 48, 16}, 96);
  expectCloseProduct<double, double>({32, 48, 16}, 96);
}

// As in attention, a product passes through a reduction and a map into the
// next.
SAREK_TEST_F(MatrixTest, TileProduct, FeedsAnotherProduct) {
  constexpr const char *kSource = R"(
!in = memref<?x?xf16>
!half = !sarek.tile<$S x $S x f16>
!full = !sarek.tile<$S x $S x f32>
!column = !sarek.tile<$S x 1 x f32>
sarek.kernel @chain(%out: memref<?x?xf32>, %queries: !in, %keys: !in, %values: !in) {
  %q = sarek.tile_load %queries[%c0, %c0] : !in -> !half
  %zeros = sarek.tile_full %f0 : !full
  %count = memref.dim %keys, %c0 : !in
  %end = scf.for %n = %c0 to %count step %c$S iter_args(%total = %zeros) -> (!full) {
    %k = sarek.tile_load %keys[%n, %c0] : !in -> !half
    %turned = sarek.tile_transpose %k : !half -> !half
    %scores = sarek.tile_matmul %q, %turned, %zeros : !half, !half -> !full
    %best = sarek.tile_reduce max %scores axis 1 : !full -> !column
    %weights = sarek.tile_map(%scores, %best) : (!full, !column) -> !half {
    ^bb0(%score: f32, %most: f32):
      %gap = arith.subf %most, %score : f32
      %narrow = arith.truncf %gap : f32 to f16
      sarek.yield %narrow : f16
    }
    %shifted = sarek.tile_map(%total, %best) : (!full, !column) -> !full {
    ^bb0(%sum: f32, %most: f32):
      %more = arith.addf %sum, %most : f32
      sarek.yield %more : f32
    }
    %v = sarek.tile_load %values[%n, %c0] : !in -> !half
    %next = sarek.tile_matmul %weights, %v, %shifted : !half, !half -> !full
    scf.yield %next : !full
  }
  sarek.tile_store %end, %out[%c0, %c0] : !full -> memref<?x?xf32>
})";
  for (auto [size, threads] : {std::pair(64, 128), std::pair(16, 32)}) {
    int count = 3 * size;
    auto q = Matrix<Half>::random(size, size, -2, 2, 1),
         k = Matrix<Half>::random(count, size, -2, 2, 2),
         v = Matrix<Half>::random(count, size, -2, 2, 3);
    auto scores = multiplyAdd(q, k.transposed(),
                              Matrix<float>::random(size, count, 0, 0));
    Matrix<float> best(size, 3, [&](int i, int part) {
      auto first = scores.values.begin() + i * count + part * size;
      return *std::max_element(first, first + size);
    });
    Matrix<float> weights(size, count, [&](int i, int n) {
      return best(i, n / size) - scores(i, n);
    });
    Matrix<float> shifts(size, size, [&](int i, int) {
      return best(i, 0) + best(i, 1) + best(i, 2);
    });
    Array<float> out = outputMatrix<float>(size, size);
    launch(substitute(kSource, {{"S", std::to_string(size)}}), {1, threads},
           {out, upload(q), upload(k), upload(v)});
    expectMatrix(out, multiplyAdd(weights, v, shifts));
  }
}

} // namespace
} // namespace sarek::test
