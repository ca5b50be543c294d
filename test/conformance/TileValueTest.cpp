// Tiles as values: maps, reductions, and their way through control flow.

#include "Combiners.h"
#include "Matrix.h"

namespace sarek::test {
namespace {

SAREK_TEST_F(MatrixTest, Tile, MapsBroadcastAndCapture) {
  constexpr const char *kSource = R"(
!m = memref<?x?xf32>
!t = !sarek.tile<13x40xf32>
sarek.kernel @map(%out: !m, %in: !m, %scale: f32) {
  %block = sarek.block_id x : i32
  %index = sarek.block_id x
  %top = arith.muli %index, %c13 : index
  %t = sarek.tile_load %in[%top, %c0] : !m -> !t
  %corner = sarek.tile_load %in[%c2, %c3] : !m -> !sarek.tile<1x1xf32>
  %rows = sarek.tile_iota 0 : !sarek.tile<13x1xi32>
  %columns = sarek.tile_iota 1 : !sarek.tile<1x40xi32>
  %all = sarek.tile_iota 1 : !sarek.tile<13x40xi64>
  %mask = sarek.tile_map(%rows, %columns)
      : (!sarek.tile<13x1xi32>, !sarek.tile<1x40xi32>) -> !sarek.tile<13x40xi1> {
  ^bb0(%i: i32, %j: i32):
    %last = arith.addi %i, %block : i32
    %seen = arith.cmpi sle, %j, %last : i32
    sarek.yield %seen : i1
  }
  %r = sarek.tile_map(%t, %mask, %corner, %all)
      : (!t, !sarek.tile<13x40xi1>, !sarek.tile<1x1xf32>, !sarek.tile<13x40xi64>) -> !t {
  ^bb0(%x: f32, %seen: i1, %bias: f32, %j: i64):
    %y = math.fma %x, %scale, %bias : f32
    %real = arith.sitofp %j : i64 to f32
    %root = sarek.math sqrt %real : f32
    %chosen = arith.select %seen, %y, %root : f32
    sarek.yield %chosen : f32
  }
  sarek.tile_store %r, %out[%top, %c0] : !t -> !m
})";
  auto in = Matrix<float>::random(35, 37, 1, 99);
  Matrix<float> expected(35, 37, [&](int i, int j) {
    return j <= i % 13 + i / 13 ? in(i, j) * 0.5F + in(2, 3)
                                : std::sqrt(static_cast<float>(j));
  });
  for (Dim block : {Dim(7, 3), Dim(128)}) {
    Array<float> out = outputMatrix<float>(35, 37);
    launch(kSource, {3, block}, {out, upload(in), 0.5F});
    expectMatrix(out, expected);
  }
}

SAREK_TEST_F(MatrixTest, Tile, DivisionByZeroInAMapFaults) {
  constexpr const char *kSource = R"(
!m = memref<?x?xi32>
!t = !sarek.tile<9x11xi32>
sarek.kernel @divide(%out: !m, %in: !m) block [64, 1, 1] {
  %t = sarek.tile_load %in[%c0, %c0] : !m -> !t
  %r = sarek.tile_map(%t) : (!t) -> !t {
  ^bb0(%x: i32):
    %q = arith.divsi %i1000, %x : i32
    sarek.yield %q : i32
  }
  sarek.tile_store %r, %out[%c0, %c0] : !t -> !m
})";
  auto in = Matrix<int>::random(9, 11, 1, 50), bad = in;
  bad.values[71] = 0;
  Array<int> out = outputMatrix<int>(9, 11);
  expectError(kSource, {1}, {out, upload(bad)}, {SAREK_ERROR_FAULT},
              {locate(kSource, "divsi"), "integer division by zero"});
  // The 99 elements do not fill the threads evenly, which must not show.
  launch(kSource, {1}, {out, upload(in)});
  expectMatrix(out, {9, 11, [&](int i, int j) { return 1000 / in(i, j); }});
}

struct TileReduceTest : MatrixTest {
  /// Reduces along both axes with each combiner. `Wide` is the type in which
  /// the expected values are combined.
  template <typename T, typename Wide>
  void expectReductions(const Matrix<T> &in, const std::string &element,
                        const std::vector<Combiner<Wide>> &combiners,
                        Dim block) {
    constexpr const char *kSource = R"(
!m = memref<?x?x$VALUE>
!t = !sarek.tile<$M x $N x $ELEMENT>
!row = !sarek.tile<1 x $N x $ELEMENT>
!column = !sarek.tile<$M x 1 x $ELEMENT>
sarek.kernel @reduce(%down: !m, %across: !m, %in: !m) {
  %t = sarek.tile_load %in[%c0, %c0] : !m -> !t
  $BODY
})";
    constexpr const char *kStep = R"(
  %row$K = sarek.tile_reduce $OP %t axis 0 : !t -> !row
  sarek.tile_store %row$K, %down[%c$K, %c0] : !row -> !m
  %column$K = sarek.tile_reduce $OP %t axis 1 : !t -> !column
  sarek.tile_store %column$K, %across[%c0, %c$K] : !column -> !m)";
    SCOPED_TRACE(element);
    int count = static_cast<int>(combiners.size());
    std::string body;
    for (int k = 0; k < count; ++k)
      body += substitute(kStep,
                         {{"K", std::to_string(k)}, {"OP", combiners[k].name}});
    Array<T> down = outputMatrix<T>(count, in.columns),
             across = outputMatrix<T>(in.rows, count);
    launch(substitute(kSource,
                      {{"BODY", body},
                       {"VALUE", element == "i1" ? element : valueType<T>()},
                       {"ELEMENT", element},
                       {"M", std::to_string(in.rows)},
                       {"N", std::to_string(in.columns)}}),
           {1, block}, {down, across, upload(in)});
    auto reduceRows = [&](const Matrix<T> &matrix) {
      return Matrix<T>(matrix.rows, count, [&](int i, int k) {
        auto total = static_cast<Wide>(matrix(i, 0));
        for (int j = 1; j < matrix.columns; ++j)
          total = combiners[k].combine(total, static_cast<Wide>(matrix(i, j)));
        return total;
      });
    };
    expectMatrix(across, reduceRows(in));
    expectMatrix(down, reduceRows(in.transposed()).transposed());
  }
};

SAREK_TEST_F(TileReduceTest, Tile, ReductionsOfIntegers) {
  Ints odd = getFactors<int>(13 * 37);
  expectReductions(
      Matrix<int>(13, 37, [&](int i, int j) { return odd[i * 37 + j]; }), "i32",
      getCombiners<int>(), {7, 3});
  auto extremes = [](auto all) { return decltype(all){all[2], all[3]}; };
  expectReductions(Matrix<int8_t>::random(32, 5, -128, 127), "i8",
                   extremes(getCombiners<int8_t>()), 96);
  expectReductions(Matrix<uint8_t>::random(32, 5, 0, 255), "ui8",
                   extremes(getCombiners<uint8_t>()), 96);
}

SAREK_TEST_F(TileReduceTest, Tile, ReductionsOfTruths) {
  expectReductions<Bool, Bool>(
      {6, 9, [](int i, int j) { return i * j % 4 != 0 || i == 2 || j == 3; }},
      "i1",
      {{"and", [](Bool a, Bool b) -> Bool { return a.byte & b.byte; }},
       {"or", [](Bool a, Bool b) -> Bool { return a.byte | b.byte; }},
       {"xor", [](Bool a, Bool b) -> Bool { return a.byte ^ b.byte; }}},
      32);
}

// The sums and products of these numbers are exact in any order.
SAREK_TEST_F(TileReduceTest, Tile, ReductionsOfFloats) {
  auto picks = Matrix<int>::random(64, 64, 0, 4);
  Matrix<float> in(64, 64, [&](int i, int j) {
    return i == 5 || (i == 9 && j % 2 == 0)
               ? NAN
               : std::array{-2.0F, -0.5F, 0.5F, 1.0F, 2.0F}[picks(i, j)];
  });
  // Every column has a NaN, which only `min` and `max` ignore.
  expectReductions(in, "f32", getCombiners<float>(), 128);
  expectReductions(
      Matrix<double>(3, 50, [&](int i, int j) { return in(i, j); }), "f64",
      getCombiners<double>(), 1);
}

// A sum in 16 bits would round many times on its way.
SAREK_TEST_F(TileReduceTest, Tile, NarrowFloatsAreSummedInF32) {
  expectReductions<Half, float>(Matrix<Half>::random(16, 200, 0, 300), "f16",
                                {getCombiners<float>()[0]}, 256);
  expectReductions<BFloat, float>(Matrix<BFloat>::random(48, 24, 0, 200),
                                  "bf16", {getCombiners<float>()[0]}, 96);
}

constexpr const char *kHelpers = R"(
!m = memref<?x?xi32>
!t = !sarek.tile<6x10xi32>
!T = !sarek.var<T>
!any = !sarek.tile<6x10x!T>
sarek.func @add(%a: !t, %b: !t) -> !t {
  %sum = sarek.tile_map(%a, %b) : (!t, !t) -> !t {
  ^bb0(%x: i32, %y: i32):
    %r = arith.addi %x, %y : i32
    sarek.yield %r : i32
  }
  sarek.return %sum : !t
}
sarek.func @halve<T: number>(%a: !any) -> !any {
  %two = sarek.literal 2 as !T
  %half = sarek.tile_map(%a) : (!any) -> !any {
  ^bb0(%x: !T):
    %r = sarek.binary div %x, %two : !T
    sarek.yield %r : !T
  }
  sarek.return %half : !any
}
sarek.func @second<T: any>(%a: !T, %b: !T) -> !T {
  sarek.return %b : !T
}
sarek.func @double(%a: !t, %times: i32) -> !t {
  %done = arith.cmpi eq, %times, %i0 : i32
  scf.if %done {
    sarek.return %a : !t
  }
  %twice = sarek.call @add(%a, %a) : (!t, !t) -> !t
  %left = arith.subi %times, %i1 : i32
  %r = sarek.call @double(%twice, %left) : (!t, i32) -> !t
  sarek.return %r : !t
})";

struct TileFlowTest : MatrixTest {
  /// `body` computes the tile `%r` from the tile `%x` and the block's id `%n`.
  void expectElements(const std::string &body,
                      const std::function<int(int x, int n)> &reference) {
    constexpr const char *kSource = R"($HELPERS
sarek.kernel @flow(%out: !m, %in: !m) block [7, 3, 1] {
  %block = sarek.block_id x
  %n = sarek.block_id x : i32
  %top = arith.muli %block, %c6 : index
  %x = sarek.tile_load %in[%top, %c0] : !m -> !t
  %ones = sarek.tile_full %i1 : !t
  $BODY
  sarek.tile_store %r, %out[%top, %c0] : !t -> !m
})";
    auto in = Matrix<int>::random(30, 10, -999, 999);
    Array<int> out = outputMatrix<int>(30, 10);
    launch(substitute(kSource, {{"HELPERS", kHelpers}, {"BODY", body}}), {5},
           {out, upload(in)});
    expectMatrix(out, {30, 10, [&](int i, int j) {
                         return reference(in(i, j), i / 6);
                       }});
  }
};

SAREK_TEST_F(TileFlowTest, Tile, ThroughLoopsAndBranches) {
  expectElements(R"(
  %a, %b = scf.for %k = %i0 to %n step %i1 iter_args(%p = %x, %q = %ones) -> (!t, !t) : i32 {
    %sum = sarek.call @add(%p, %q) : (!t, !t) -> !t
    scf.yield %sum, %p : !t, !t
  }
  %end, %c = scf.while (%k = %i0, %p = %b) : (i32, !t) -> (i32, !t) {
    %more = arith.cmpi slt, %k, %n : i32
    scf.condition(%more) %k, %p : i32, !t
  } do {
  ^bb0(%k: i32, %p: !t):
    %next = arith.addi %k, %i2 : i32
    %sum = sarek.call @add(%p, %x) : (!t, !t) -> !t
    scf.yield %next, %sum : i32, !t
  }
  %odd = arith.trunci %n : i32 to i1
  %late = arith.cmpi sgt, %n, %i2 : i32
  %unused = sarek.undef : !t
  %d, %e = scf.if %odd -> (!t, !t) {
    %sum = sarek.call @add(%a, %c) : (!t, !t) -> !t
    scf.yield %sum, %unused : !t, !t
  } else {
    scf.yield %a, %c : !t, !t
  }
  %f = arith.select %odd, %ones, %e : !t
  %g = arith.select %late, %f, %x : !t
  %r = sarek.call @add(%d, %g) : (!t, !t) -> !t)",
                 [](int x, int n) {
                   int a = x, b = 1;
                   for (int k = 0; k < n; ++k)
                     b = std::exchange(a, a + b);
                   int c = b + (n + 1) / 2 * x;
                   return (n % 2 ? a + c : a) + (n <= 2 ? x : n % 2 ? 1 : c);
                 });
}

SAREK_TEST_F(TileFlowTest, Tile, ThroughEarlyExitsAndTailCalls) {
  expectElements(R"(
  %idle = arith.cmpi eq, %n, %i1 : i32
  scf.if %idle {
    sarek.return
  }
  %a = sarek.loop (%k = %i0, %p = %x) : (i32, !t) -> (!t) {
    %done = arith.cmpi eq, %k, %n : i32
    scf.if %done {
      sarek.break %p : !t
    }
    %next = arith.addi %k, %i1 : i32
    %odd = arith.trunci %k : i32 to i1
    scf.if %odd {
      sarek.continue %next, %p : i32, !t
    }
    %sum = sarek.call @add(%p, %ones) : (!t, !t) -> !t
    sarek.continue %next, %sum : i32, !t
  }
  %r = sarek.call @double(%a, %n) : (!t, i32) -> !t)",
                 [](int x, int n) {
                   return n == 1 ? kUnwritten : (x + (n + 1) / 2) * (1 << n);
                 });
}

SAREK_TEST_F(TileFlowTest, Tile, ThroughGenericFunctions) {
  expectElements(R"(
  %same = sarek.call @second(%ones, %x) : (!t, !t) -> !t
  %signed = sarek.call @halve(%same) : (!t) -> !t
  %bits = sarek.tile_load %in[%top, %c0] : !m -> !sarek.tile<6x10xui32>
  %unsigned = sarek.call @halve(%bits) : (!sarek.tile<6x10xui32>) -> !sarek.tile<6x10xui32>
  %r = sarek.tile_map(%signed, %unsigned) : (!t, !sarek.tile<6x10xui32>) -> !t {
  ^bb0(%a: i32, %b: i32):
    %both = arith.subi %b, %a : i32
    sarek.yield %both : i32
  })",
                 [](int x, int) -> int { return unsigned(x) / 2 - x / 2; });
}

} // namespace
} // namespace sarek::test
