// Complex numbers of two f32 and of two f64.

#include "Support.h"

#include <complex>

namespace sarek::test {
namespace {

template <typename T>
struct Complex {
  static constexpr const char *kType = sizeof(T) == 4 ? "c64" : "c128";
  bool operator==(const Complex &other) const {
    return isSame(re, other.re) && isSame(im, other.im);
  }
  Complex operator*(Complex b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  std::complex<long double> widen() const { return {re, im}; }
  T re, im;
};

/// The division by 3 fills all the digits of an f64.
template <typename T>
std::vector<Complex<T>> randomComplex(int count, T scale = 1) {
  Floats re = randomFloats(count), im = randomFloats(count, 2);
  return tabulate(count, [&](int i) {
    return Complex<T>{scale * re[i] / 3, scale * im[i] / 3};
  });
}

template <typename T>
std::string withParts(const char *source) {
  return substitute(source, {{"T", typeName<T>()}});
}

class ComplexTest : public DeviceTest {
protected:
  template <typename T>
  void checkExactOperations();
  template <typename T>
  void checkDivisionAndMagnitude(T large);
  template <typename T>
  void checkDivisionByZero();
  template <typename T>
  void checkEveryMemory();
};

template <typename T>
void ComplexTest::checkExactOperations() {
  constexpr const char *kSource = R"(
!C = complex<$T>
!rows = memref<?x8x!C>
sarek.kernel @exact(%out: !rows, %in: memref<?x!C>, %b: !C) {
  %g = sarek.global_id x
  %a = memref.load %in[%g] : memref<?x!C>
  %re = complex.re %a : !C
  %im = complex.im %a : !C
  %equal = complex.eq %a, %b : !C
  %unequal = complex.neq %a, %b : !C
  %yes = arith.uitofp %equal : i1 to $T
  %no = arith.uitofp %unequal : i1 to $T
  %r0 = complex.add %a, %b : !C
  %r1 = complex.sub %a, %b : !C
  %r2 = complex.mul %a, %b : !C
  %r3 = complex.neg %a : !C
  %r4 = complex.conj %a : !C
  %r5 = complex.create %im, %re : !C
  %r6 = complex.create %yes, %no : !C
  %r7 = complex.constant [1.5 : $T, -0.0 : $T] : !C
  memref.store %r0, %out[%g, %c0] : !rows
  memref.store %r1, %out[%g, %c1] : !rows
  memref.store %r2, %out[%g, %c2] : !rows
  memref.store %r3, %out[%g, %c3] : !rows
  memref.store %r4, %out[%g, %c4] : !rows
  memref.store %r5, %out[%g, %c5] : !rows
  memref.store %r6, %out[%g, %c6] : !rows
  memref.store %r7, %out[%g, %c7] : !rows
})";
  Complex<T> b = {T(0.3), T(-1.7)};
  std::vector<Complex<T>> in = randomComplex<T>(28), expected;
  in.insert(in.end(), {b, {b.re, 0}, {0, b.im}, {0, -0.0}, {NAN, b.im}});
  for (Complex<T> a : in) {
    T equal = a.re == b.re && a.im == b.im;
    expected.insert(expected.end(), {{a.re + b.re, a.im + b.im},
                                     {a.re - b.re, a.im - b.im},
                                     a * b,
                                     {-a.re, -a.im},
                                     {a.re, -a.im},
                                     {a.im, a.re},
                                     {equal, 1 - equal},
                                     {1.5, -0.0}});
  }
  Array<Complex<T>> out = output<Complex<T>>(33 * 8);
  launch(withParts<T>(kSource), {1, 33}, {out.as({33, 8}), upload(in), b});
  expectEqual(out, expected);
}

SAREK_TEST_F(ComplexTest, Complex, ExactOperations) {
  checkExactOperations<float>();
  checkExactOperations<double>();
}

constexpr const char *kInexact = R"(
!C = complex<$T>
sarek.kernel @inexact(%quotients: memref<?x!C>, %sizes: memref<?x$T>, %in: memref<?x!C>) {
  %g = sarek.global_id x
  %next = arith.addi %g, %c1 : index
  %a = memref.load %in[%g] : memref<?x!C>
  %b = memref.load %in[%next] : memref<?x!C>
  %quotient = complex.div %a, %b : !C
  %size = complex.abs %a : !C
  memref.store %quotient, %quotients[%g] : memref<?x!C>
  memref.store %size, %sizes[%g] : memref<?x$T>
})";

// Squares of the parts would overflow or vanish at the outer scales.
template <typename T>
void ComplexTest::checkDivisionAndMagnitude(T large) {
  // Four units in the last place, which is the limit for hypot.
  constexpr long double kTolerance = 4 * std::numeric_limits<T>::epsilon();
  for (T scale : {T(1), large, 1 / large}) {
    std::vector<Complex<T>> in = randomComplex(34, scale);
    Array<Complex<T>> quotients = output<Complex<T>>(33);
    Array<T> sizes = output<T>(33);
    launch(withParts<T>(kInexact), {1, 33}, {quotients, sizes, upload(in)});
    for (int i = 0; hasResults() && i < 33; ++i) {
      std::complex<long double> a = in[i].widen(), b = in[i + 1].widen();
      EXPECT_LE(std::abs(quotients.read()[i].widen() - a / b),
                kTolerance * std::abs(a / b))
          << a << " / " << b;
      EXPECT_LE(std::fabs(sizes.read()[i] - std::abs(a)),
                kTolerance * std::abs(a))
          << a;
    }
  }
}

SAREK_TEST_F(ComplexTest, Complex, DivisionAndMagnitude) {
  checkDivisionAndMagnitude(1e30F);
  checkDivisionAndMagnitude(1e290);
}

// Each number is divided by the next. The results are NumPy's.
template <typename T>
void ComplexTest::checkDivisionByZero() {
  constexpr T kInf = INFINITY;
  std::vector<Complex<T>> in = {{3, -4},   {-0.0, 0}, {0, 0},
                                {kInf, 0}, {0, -0.0}, {0, NAN}};
  Array<Complex<T>> quotients = output<Complex<T>>(5);
  Array<T> sizes = output<T>(5);
  launch(withParts<T>(kInexact), {1, 5}, {quotients, sizes, upload(in)});
  expectEqual(quotients,
              {{kInf, -kInf}, {NAN, NAN}, {0, 0}, {kInf, NAN}, {NAN, NAN}});
  expectEqual(sizes, {5, 0, 0, kInf, 0});
}

SAREK_TEST_F(ComplexTest, Complex, DivisionByZero) {
  checkDivisionByZero<float>();
  checkDivisionByZero<double>();
}

template <typename T>
void ComplexTest::checkEveryMemory() {
  constexpr const char *kSource = R"(
!C = complex<$T>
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
  std::vector<Complex<T>> in = randomComplex<T>(33);
  Array<Complex<T>> data = upload(in);
  launch(withParts<T>(kSource), {1}, {data});
  expectEqual(data, tabulate(33, [&](int t) {
                Complex<T> product = in[32 - t];
                for (int i = 0; i < t % 3; ++i)
                  product = product * in[t];
                return product;
              }));
}

SAREK_TEST_F(ComplexTest, Complex, InRecordsLoopsAndEveryMemory) {
  checkEveryMemory<float>();
  checkEveryMemory<double>();
}

} // namespace
} // namespace sarek::test
