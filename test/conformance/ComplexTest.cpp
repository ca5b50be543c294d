// Complex numbers of two f32.

#include "Support.h"

#include <complex>

namespace sarek::test {
namespace {

struct Complex {
  static constexpr const char *kType = "c64";
  bool operator==(const Complex &other) const {
    return isSame(re, other.re) && isSame(im, other.im);
  }
  float re, im;
};

Complex multiply(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

std::vector<Complex> randomComplex(int count, float scale = 1) {
  Floats re = randomFloats(count), im = randomFloats(count, 2);
  return tabulate(count,
                  [&](int i) { return Complex{scale * re[i], scale * im[i]}; });
}

SAREK_TEST(Complex, ExactOperations) {
  constexpr const char *kSource = R"(
!C = complex<f32>
!rows = memref<?x8x!C>
sarek.kernel @exact(%out: !rows, %in: memref<?x!C>, %b: !C) {
  %g = sarek.global_id x
  %a = memref.load %in[%g] : memref<?x!C>
  %re = complex.re %a : !C
  %im = complex.im %a : !C
  %equal = complex.eq %a, %b : !C
  %unequal = complex.neq %a, %b : !C
  %yes = arith.uitofp %equal : i1 to f32
  %no = arith.uitofp %unequal : i1 to f32
  %r0 = complex.add %a, %b : !C
  %r1 = complex.sub %a, %b : !C
  %r2 = complex.mul %a, %b : !C
  %r3 = complex.neg %a : !C
  %r4 = complex.conj %a : !C
  %r5 = complex.create %im, %re : !C
  %r6 = complex.create %yes, %no : !C
  %r7 = complex.constant [1.5 : f32, -0.0 : f32] : !C
  memref.store %r0, %out[%g, %c0] : !rows
  memref.store %r1, %out[%g, %c1] : !rows
  memref.store %r2, %out[%g, %c2] : !rows
  memref.store %r3, %out[%g, %c3] : !rows
  memref.store %r4, %out[%g, %c4] : !rows
  memref.store %r5, %out[%g, %c5] : !rows
  memref.store %r6, %out[%g, %c6] : !rows
  memref.store %r7, %out[%g, %c7] : !rows
})";
  Complex b = {0.3F, -1.7F};
  std::vector<Complex> in = randomComplex(28), expected;
  in.insert(in.end(), {b, {b.re, 0}, {0, b.im}, {0, -0.0F}, {NAN, b.im}});
  for (Complex a : in) {
    float equal = a.re == b.re && a.im == b.im;
    expected.insert(expected.end(), {{a.re + b.re, a.im + b.im},
                                     {a.re - b.re, a.im - b.im},
                                     multiply(a, b),
                                     {-a.re, -a.im},
                                     {a.re, -a.im},
                                     {a.im, a.re},
                                     {equal, 1 - equal},
                                     {1.5, -0.0F}});
  }
  Array<Complex> out = output<Complex>(33 * 8);
  launch(kSource, {1, 33}, {out.as({33, 8}), upload(in), b});
  expectEqual(out, expected);
}

// Squares of the parts would overflow or vanish at the outer scales.
SAREK_TEST(Complex, DivisionAndMagnitude) {
  constexpr const char *kSource = R"(
!C = complex<f32>
sarek.kernel @inexact(%quotients: memref<?x!C>, %sizes: !floats, %in: memref<?x!C>) {
  %g = sarek.global_id x
  %next = arith.addi %g, %c1 : index
  %a = memref.load %in[%g] : memref<?x!C>
  %b = memref.load %in[%next] : memref<?x!C>
  %quotient = complex.div %a, %b : !C
  %size = complex.abs %a : !C
  memref.store %quotient, %quotients[%g] : memref<?x!C>
  memref.store %size, %sizes[%g] : !floats
})";
  // Four units in the last place, which is the limit for hypot.
  constexpr double kTolerance = 4 * 0x1p-23;
  auto widen = [](Complex z) { return std::complex<double>(z.re, z.im); };
  for (float scale : {1.0F, 1e30F, 1e-30F}) {
    std::vector<Complex> in = randomComplex(34, scale);
    Array<Complex> quotients = output<Complex>(33);
    Array<float> sizes = output<float>(33);
    launch(kSource, {1, 33}, {quotients, sizes, upload(in)});
    for (int i = 0; hasResults() && i < 33; ++i) {
      std::complex<double> a = widen(in[i]), quotient = a / widen(in[i + 1]);
      EXPECT_LE(std::abs(widen(quotients.read()[i]) - quotient),
                kTolerance * std::abs(quotient))
          << a << " / " << widen(in[i + 1]);
      EXPECT_NEAR(sizes.read()[i], std::abs(a), kTolerance * std::abs(a)) << a;
    }
  }
}

SAREK_TEST(Complex, InRecordsLoopsAndEveryMemory) {
  constexpr const char *kSource = R"(
!C = complex<f32>
!Pair = !sarek.tuple<i8, !C>
sarek.kernel @power(%data: memref<?x!C>) block [33, 1, 1] {
  %tile = sarek.shared : memref<33x!Pair, #shared>
  %own = sarek.local : memref<!C>
  %t = sarek.thread_id x
  %z = memref.load %data[%t] : memref<?x!C>
  %trips = arith.remui %t, %c3 : index
  %byte = arith.index_cast %trips : index to i8
  %pair = sarek.pack %byte, %z : !Pair
  memref.store %pair, %tile[%t] : memref<33x!Pair, #shared>
  memref.store %z, %own[] : memref<!C>
  sarek.barrier
  %u = arith.subi %c32, %t : index
  %start = sarek.load_member %tile[%u][1] : memref<33x!Pair, #shared>
  %r = scf.for %i = %c0 to %trips step %c1 iter_args(%p = %start) -> !C {
    %factor = memref.load %own[] : memref<!C>
    %q = complex.mul %p, %factor : !C
    scf.yield %q : !C
  }
  memref.store %r, %data[%t] : memref<?x!C>
})";
  std::vector<Complex> in = randomComplex(33);
  Array<Complex> data = upload(in);
  launch(kSource, {1}, {data});
  expectEqual(data, tabulate(33, [&](int t) {
                Complex product = in[32 - t];
                for (int i = 0; i < t % 3; ++i)
                  product = multiply(product, in[t]);
                return product;
              }));
}

} // namespace
} // namespace sarek::test
