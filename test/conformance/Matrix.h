// Matrices on the host, from which the tests of tiles compute what to expect.

#ifndef SAREK_TEST_MATRIX_H
#define SAREK_TEST_MATRIX_H

#include "Support.h"

namespace sarek::test {

template <typename T>
struct Matrix {
  /// `make` gives the element for a row and a column.
  template <typename Make>
  Matrix(int rows, int columns, Make make)
      : rows(rows), columns(columns),
        values(tabulate(rows * columns, [&](int i) {
          return static_cast<T>(make(i / columns, i % columns));
        })) {}

  /// Integers from `low` to `high`.
  static Matrix random(int rows, int columns, int low, int high, int seed = 1) {
    Ints all = randomInts(rows * columns, low, high, seed);
    return {rows, columns, [&](int i, int j) { return all[i * columns + j]; }};
  }

  T operator()(int i, int j) const { return values[i * columns + j]; }

  Matrix transposed() const {
    return {columns, rows, [&](int i, int j) { return (*this)(j, i); }};
  }

  int rows, columns;
  std::vector<T> values;
};

/// Computed in doubles, so it is exact on small integers.
template <typename Sum, typename A, typename B>
Matrix<Sum> multiplyAdd(const Matrix<A> &a, const Matrix<B> &b,
                        const Matrix<Sum> &total) {
  auto left = convert<double>(a.values), right = convert<double>(b.values);
  return {a.rows, b.columns, [&](int i, int j) {
            double sum = total(i, j);
            for (int k = 0; k < a.columns; ++k)
              sum += left[i * a.columns + k] * right[k * b.columns + j];
            return sum;
          }};
}

class MatrixTest : public DeviceTest {
protected:
  using DeviceTest::upload;

  template <typename T>
  Array<T> upload(const Matrix<T> &matrix) {
    return {upload(matrix.values).as({matrix.rows, matrix.columns})};
  }

  template <typename T>
  Array<T> outputMatrix(int rows, int columns) {
    return {output<T>(rows * columns).as({rows, columns})};
  }

  template <typename T>
  void expectMatrix(const Array<T> &actual, const Matrix<T> &expected) {
    expectEqual(actual.read(0, actual.shape[0] * actual.shape[1]),
                expected.values, [&](size_t i) {
                  return "element " + std::to_string(i / expected.columns) +
                         ", " + std::to_string(i % expected.columns);
                });
  }
};

} // namespace sarek::test

#endif // SAREK_TEST_MATRIX_H
