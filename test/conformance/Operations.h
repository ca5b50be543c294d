// Checks tables of scalar operations on edge values, with operands that are
// varying, uniform and constant. Values are handled as their bits.

#ifndef SAREK_TEST_OPERATIONS_H
#define SAREK_TEST_OPERATIONS_H

#include "Support.h"

#include <cmath>

namespace sarek::test {

using Bits = uint64_t;

struct Scalar {
  std::string name;
  int width;
  /// Zero for an integer.
  int fractionBits = 0;

  bool isFloat() const { return fractionBits != 0; }
  Bits wrap(Bits value) const { return value << (64 - width) >> (64 - width); }
  int64_t toSigned(Bits value) const {
    return static_cast<int64_t>(value << (64 - width)) >> (64 - width);
  }
  Bits getSignBit() const { return Bits(1) << (width - 1); }
  double toDouble(Bits value) const;
  /// The nearest float. A long double holds any operand exactly.
  Bits round(long double value) const;
  Bits getSignallingNaN() const { return round(INFINITY) + 1; }
  /// The integer towards zero, or the nearest that the type has; 0 for NaN.
  Bits saturate(double value, bool isSigned) const;
  std::vector<Bits> getEdgeValues() const;
};

inline const Scalar kI1{"i1", 1}, kI8{"i8", 8}, kI16{"i16", 16},
    kI32{"i32", 32}, kI64{"i64", 64}, kIndex{"index", 64};
inline const Scalar kF16{"f16", 16, 10}, kBF16{"bf16", 16, 7},
    kF32{"f32", 32, 23}, kF64{"f64", 64, 52};

/// Nothing stands for a result that is unspecified. Excess bits are dropped.
using Reference = std::function<std::optional<Bits>(Bits a, Bits b)>;

struct Operation {
  /// Defines `$R` from `$A` and `$B`, whose type is `$T`; other names begin
  /// as `$R` does. Code without a `$R` is the right side of its definition.
  /// `$DIVISOR` is an integer `$B`, but 1 in place of 0.
  std::string code;
  Scalar result;
  Reference reference;
};
using Operations = std::vector<Operation>;

/// The smaller or larger float, ignoring a NaN, and with -0 below +0.
double minNumber(double a, double b);
double maxNumber(double a, double b);

class OperationTest : public DeviceTest {
protected:
  /// On every pair of edge values, which the kernel loads.
  void expectOnLoaded(const Scalar &type, const Operations &operations);
  /// With one constant operand, and with two.
  void expectOnConstants(const Scalar &type, const Operations &operations);
  void expectOperations(const Scalar &type, const Operations &operations) {
    expectOnLoaded(type, operations);
    expectOnConstants(type, operations);
  }

private:
  class Table;
  void check(const Table &table, int blocks);
};

} // namespace sarek::test

#endif // SAREK_TEST_OPERATIONS_H
