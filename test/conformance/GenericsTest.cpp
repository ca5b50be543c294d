// Generic functions and kernels.

#include "Records.h"

namespace sarek::test {
namespace {

constexpr const char *kMiddle = R"(
!T = !sarek.var<T>
!U = !sarek.var<U>
sarek.func @halve<U: number>(%x: !U) -> !U {
  %two = sarek.literal 2 as !U
  %y = sarek.binary div %x, %two : !U
  sarek.return %y : !U
}
sarek.func @middle<T: number>(%a: !T, %b: !T) -> !T {
  %less = sarek.compare lt %a, %b : !T
  %low = arith.select %less, %a, %b : !T
  %high = sarek.binary max %a, %b : !T
  %gap = sarek.binary sub %high, %low : !T
  %half = sarek.call @halve(%gap) : (!T) -> !T
  %sum = sarek.binary add %low, %half : !T
  sarek.return %sum : !T
}
)";

template <typename T>
T middle(T a, T b) {
  T low = std::min(a, b);
  return low + T(T(std::max(a, b) - low) / 2);
}

SAREK_TEST_F(MapTest, Generics, SignednessPassesThroughNestedCalls) {
  expectMap(
      R"(
    %v = arith.subi %x, %i50 : i32
    %signed = sarek.call @middle(%v, %five) : (i32, i32) -> i32
    %unsigned = sarek.call @middle<ui32>(%v, %five) : (i32, i32) -> i32
    %real = arith.sitofp %v : i32 to f32
    %exact = sarek.call @middle(%real, %f5) : (f32, f32) -> f32
    %scaled = arith.mulf %exact, %f1000 : f32
    %whole = arith.fptosi %scaled : f32 to i32
    %sum = arith.addi %signed, %whole : i32
    %r = arith.xori %sum, %unsigned : i32)",
      [](int x, int) -> int {
        int v = x - 50;
        return (middle(v, 5) + int(middle<float>(v, 5) * 1000)) ^
               middle<unsigned>(v, 5);
      },
      kMiddle);
}

SAREK_TEST(Generics, KernelIsInstantiatedAtLaunch) {
  std::string source = kMiddle + std::string(R"(
sarek.kernel @between<T: number, U: float>(%in: memref<?x!T>, %out: memref<?x!U>,
                                           %other: !T) {
  %g = sarek.global_id x
  %v = memref.load %in[%g] : memref<?x!T>
  %w = sarek.call @middle(%v, %other) : (!T, !T) -> !T
  %real = sarek.cast %w : !T to !U
  %root = sarek.math sqrt %real : !U
  %tenth = sarek.literal 0.1 as !U
  %r = sarek.binary add %root, %tenth : !U
  memref.store %r, %out[%g] : memref<?x!U>
})");
  auto check = [&]<typename T, typename U>(T other, U tenth) {
    auto in = convert<T>(randomInts(33, -60, 60));
    Array<U> out = output<U>(33);
    launch(source, {1, 33}, {upload(in), out, other});
    expectEqual(out, tabulate(33, [&](int i) -> U {
                  return std::sqrt(U(middle(in[i], other))) + tenth;
                }));
  };
  check(int8_t(9), 0.1F);
  check(uint8_t(9), 0.1F);
  check(uint64_t(9), 0.1);
  check(9.5, 0.1F);
}

SAREK_TEST(Generics, LaunchMustFitTheTypeParameters) {
  constexpr const char *kSource = R"(
!T = !sarek.var<T>
sarek.kernel @fill<T: integer>(%out: memref<?x!T>, %v: !T) {
  memref.store %v, %out[%c0] : memref<?x!T>
})";
  expectError(kSource, {1, 1}, {output<float>(1), 1.0F}, {SAREK_ERROR_ARGUMENT},
              {"integer", "f32"});
  for (const char *type : {"i32", "i64"})
    expectError(kSource, {1, 1}, {output<int>(1), int64_t(1)},
                {SAREK_ERROR_ARGUMENT}, {type});
  Array<int> out = output<int>(1);
  launch(kSource, {1, 1}, {out, 4});
  expectEqual(out, {4});
}

SAREK_TEST(Generics, Transpose) {
  constexpr const char *kSource = R"(
!T = !sarek.var<T>
!matrix = memref<?x?x!T>
!tile = memref<8x9x!T, #shared>
sarek.kernel @transpose<T: any>(%out: !matrix, %in: !matrix) block [8, 8, 1] {
  %tile = sarek.shared : !tile
  %rows = memref.dim %in, %c0 : !matrix
  %columns = memref.dim %in, %c1 : !matrix
  %tx = sarek.thread_id x
  %ty = sarek.thread_id y
  %x = sarek.global_id x
  %y = sarek.global_id y
  sarek.superstep {
    %inRows = arith.cmpi ult, %y, %rows : index
    %inColumns = arith.cmpi ult, %x, %columns : index
    %inside = arith.andi %inRows, %inColumns : i1
    scf.if %inside {
      %v = memref.load %in[%y, %x] : !matrix
      memref.store %v, %tile[%ty, %tx] : !tile
    }
  }
  %skew = arith.subi %tx, %ty : index
  %row = arith.addi %y, %skew : index
  %column = arith.subi %x, %skew : index
  %inRows = arith.cmpi ult, %row, %rows : index
  %inColumns = arith.cmpi ult, %column, %columns : index
  %inside = arith.andi %inRows, %inColumns : i1
  scf.if %inside {
    %v = memref.load %tile[%tx, %ty] : !tile
    memref.store %v, %out[%column, %row] : !matrix
  }
})";
  auto check = [&]<typename T>(const std::vector<T> &in) {
    Array<T> out = output<T>(in.size());
    launch(kSource, {{3, 2}}, {out.as({21, 13}), upload(in).as({13, 21})});
    expectEqual(out,
                tabulate(273, [&](int i) { return in[i % 13 * 21 + i / 13]; }));
  };
  check(randomInts(273));
  check(randomFloats(273));
  check(tabulate(273, [](int i) { return i / 7.0; }));
  check(tabulate(273, makeBody));
}

SAREK_TEST_F(MapTest, Generics, OverTuplesAndRecords) {
  expectMap(
      R"(
    %byte = arith.trunci %id : i32 to i8
    %hundred = arith.constant 100 : i8
    %both = sarek.pack %byte, %hundred : !UnsignedPair
    %larger = sarek.call @larger(%both) : (!UnsignedPair) -> i8
    %tuple = sarek.pack %both, %x : !sarek.tuple<!UnsignedPair, i32>
    %flipped = sarek.call @flip(%tuple)
        : (!sarek.tuple<!UnsignedPair, i32>) -> !sarek.tuple<i32, !UnsignedPair>
    %same = sarek.get %flipped[0] : !sarek.tuple<i32, !UnsignedPair>
    %wide = arith.extui %larger : i8 to i32
    %r = arith.muli %wide, %same : i32)",
      [](int x, int id) { return std::max(id % 256, 100) * x; }, R"(
!A = !sarek.var<A>
!B = !sarek.var<B>
!Pair = !sarek.record<Pair, first: !A, second: !A>
!UnsignedPair = !sarek.record<Pair, first: ui8, second: ui8>
sarek.func @larger<A: integer>(%pair: !Pair) -> !A {
  %a = sarek.get %pair["first"] : !Pair
  %b = sarek.get %pair["second"] : !Pair
  %max = sarek.binary max %a, %b : !A
  sarek.return %max : !A
}
sarek.func @flip<A, B>(%t: !sarek.tuple<!A, !B>) -> !sarek.tuple<!B, !A> {
  %a = sarek.get %t[0] : !sarek.tuple<!A, !B>
  %b = sarek.get %t[1] : !sarek.tuple<!A, !B>
  %flipped = sarek.pack %b, %a : !sarek.tuple<!B, !A>
  sarek.return %flipped : !sarek.tuple<!B, !A>
})");
}

SAREK_TEST_F(MapTest, Generics, OverBuffers) {
  expectMap(
      R"(
    %odd = arith.trunci %x : i32 to i1
    memref.store %id, %out[%g] : !ints
    %from = sarek.call @pick(%odd, %in, %out) : (i1, !ints, !ints) -> !ints
    %v = sarek.call @at(%from, %g) : (!ints, index) -> i32
    %seven = sarek.call @seven() : () -> i32
    %r = arith.addi %v, %seven : i32)",
      [](int x, int id) { return 7 + (x % 2 ? x : id); }, R"(
!T = !sarek.var<T>
sarek.func @pick<T>(%first: i1, %a: !T, %b: !T) -> !T {
  scf.if %first {
    sarek.return %a : !T
  }
  sarek.return %b : !T
}
sarek.func @at<T>(%from: memref<?x!T>, %i: index) -> !T {
  %v = memref.load %from[%i] : memref<?x!T>
  sarek.return %v : !T
}
sarek.func @seven<T: number>() -> !T {
  %v = sarek.literal 7.9 as !T
  sarek.return %v : !T
})");
}

// `min` and `max` on a type variable follow the signedness of its argument.
SAREK_TEST(Generics, CollectivesAndAtomics) {
  constexpr const char *kSource = R"(
!T = !sarek.var<T>
sarek.kernel @extremes<T: number>(%out: memref<?x!T>, %in: memref<?x!T>) {
  %t = sarek.thread_id x
  %v = memref.load %in[%t] : memref<?x!T>
  %old = sarek.atomic max %out[%c0], %v : memref<?x!T>
  %inBlock = sarek.block_reduce max %v : !T
  %inWarp = sarek.warp_reduce min %v : !T
  memref.store %inBlock, %out[%c1] : memref<?x!T>
  %first = arith.cmpi eq, %t, %c0 : index
  scf.if %first {
    memref.store %inWarp, %out[%c2] : memref<?x!T>
  }
})";
  auto check = [&]<typename T>(T zero) {
    auto in = convert<T>(randomInts(32));
    Array<T> out = upload(std::vector(3, zero));
    launch(kSource, {1, 32}, {out, upload(in)});
    T most = std::ranges::max(in);
    expectEqual(out, {most, most, std::ranges::min(in)});
  };
  check(0);
  check(0U);
  check(0.0F);
}

SAREK_TEST(Generics, MismatchNamesBothTypes) {
  expectError(kMiddle + std::string(R"(
sarek.kernel @k() {
  %v = sarek.call @middle(%i1, %f1) : (i32, f32) -> i32
})"),
              {1, 1}, {}, {SAREK_ERROR_COMPILE},
              {"error", "middle", "f32", "i32"});
}

SAREK_TEST(Generics, EndlessInstantiationShowsTheChain) {
  constexpr const char *kSource = R"(
!T = !sarek.var<T>
sarek.func @grow<T>(%x: !T, %n: i32) max_depth 4 {
  %more = arith.cmpi sgt, %n, %i0 : i32
  scf.if %more {
    %nested = sarek.pack %x : !sarek.tuple<!T>
    %m = arith.subi %n, %i1 : i32
    sarek.call @grow(%nested, %m) : (!sarek.tuple<!T>, i32) -> ()
  }
}
sarek.kernel @k(%n: i32) {
  sarek.call @grow(%n, %n) : (i32, i32) -> ()
})";
  expectError(kSource, {1, 1}, {2}, {SAREK_ERROR_COMPILE},
              {"error", "grow", "note", "tuple<i32>"});
}

} // namespace
} // namespace sarek::test
