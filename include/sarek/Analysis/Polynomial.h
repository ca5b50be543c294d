// Polynomials over a thread's ids, a kernel's arguments and other integers.

#ifndef SAREK_ANALYSIS_POLYNOMIAL_H
#define SAREK_ANALYSIS_POLYNOMIAL_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// An unknown of a polynomial. It stands for a signed number.
struct Atom {
  enum Kind : uint8_t {
    GlobalId,
    BlockId,
    ThreadId,
    /// A value that is the same for all threads of a launch.
    Parameter,
    /// The trips that a loop has made so far.
    Trip,
    /// Any other value.
    Opaque
  };

  Kind kind;
  /// Ids have an axis and no value. The other kinds have only a value.
  uint8_t axis = 0;
  /// A block's id means something else with another block size.
  int32_t blockSize = 0;
  const void *value = nullptr;

  static Atom id(Kind kind, size_t axis, int64_t blockSize = 0) {
    return {kind, static_cast<uint8_t>(axis), static_cast<int32_t>(blockSize)};
  }
  static Atom of(Kind kind, Value value) {
    return {kind, 0, 0, value.getAsOpaquePointer()};
  }
  Value getValue() const { return Value::getFromOpaquePointer(value); }
  auto operator<=>(const Atom &) const = default;
};

/// Coefficients wrap at 64 bits, as a kernel's integers do.
class Polynomial {
public:
  /// A product of atoms, in sorted order. The empty product is 1.
  using Monomial = SmallVector<Atom, 1>;
  /// A monomial and its coefficient, which is not zero.
  using Term = std::pair<Monomial, int64_t>;

  Polynomial() = default;
  explicit Polynomial(int64_t constant) { add(Monomial(), constant); }
  explicit Polynomial(Atom atom) { terms.push_back({{atom}, 1}); }

  void add(const Monomial &monomial, uint64_t coefficient);
  /// Adds `factor` times `other`.
  Polynomial &add(const Polynomial &other, int64_t factor);
  Polynomial operator*(const Polynomial &other) const;
  friend Polynomial operator+(Polynomial a, const Polynomial &b) {
    return std::move(a.add(b, 1));
  }
  friend Polynomial operator-(Polynomial a, const Polynomial &b) {
    return std::move(a.add(b, -1));
  }
  bool operator==(const Polynomial &) const = default;

  /// Keeps the value modulo 2^bits, with coefficients that fit in so many bits.
  Polynomial &wrap(unsigned bits);
  /// Puts `replace(atom)` in the place of each atom.
  Polynomial substitute(function_ref<Polynomial(Atom)> replace) const;

  /// The order follows addresses, so generated code must not depend on it.
  ArrayRef<Term> getTerms() const { return terms; }
  /// The terms that have atoms.
  ArrayRef<Term> getVariableTerms() const {
    return getTerms().drop_front(getOffset() != 0);
  }
  /// The term without atoms, or zero.
  int64_t getOffset() const;
  /// The value, if there are no atoms.
  std::optional<int64_t> getConstant() const;
  /// The atom that this is, if it is nothing more.
  std::optional<Atom> getAtom() const;
  bool has(Atom::Kind kind) const;
  /// The sum of the terms that hold `atom`, divided by it.
  Polynomial getCoefficient(Atom atom) const;
  /// The atoms other than parameters.
  SmallVector<Atom, 3> getVariables() const;
  /// How many low bits are zero, whatever the atoms are.
  unsigned countLowZeros() const;

  /// Gives text such as "2 * thread_id.x + n - 1". The caller names the atoms
  /// that have a value.
  std::string str(function_ref<std::string(Atom)> name) const;

private:
  SmallVector<Term, 3> terms;
};

} // namespace sarek

#endif // SAREK_ANALYSIS_POLYNOMIAL_H
