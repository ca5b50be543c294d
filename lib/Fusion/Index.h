// Subscripts as polynomials over the thread's ids and the host's values.
//
// With blocks of 256, `block_id * block_dim + thread_id` and `global_id` are
// the same polynomial, whatever their types. Integers wrap, so a polynomial
// stands for its value modulo 2^32 or 2^64, in which `+`, `-` and `*` are
// exact.

#ifndef SAREK_LIB_FUSION_INDEX_H
#define SAREK_LIB_FUSION_INDEX_H

#include "HostValues.h"

#include <map>

namespace sarek::fusion {

/// The threads of a launch.
struct Shape {
  /// Values of the host.
  std::array<Value, 3> grid;
  std::array<int64_t, 3> block{1, 1, 1};

  bool hasOneBlock(size_t axis) const { return getConstant(grid[axis]) == 1; }
  bool hasOneThread(size_t axis) const {
    return block[axis] == 1 && hasOneBlock(axis);
  }
  /// The number of threads along an axis.
  Value getExtent(HostValues &host, size_t axis) const {
    return host.compute<arith::MulIOp>(grid[axis], host.getIndex(block[axis]));
  }
  /// Assumes that no device refuses the grid.
  void assumeValid(HostValues &host, Assumptions &assumptions) const;
  bool operator==(const Shape &) const = default;
};

/// An unknown of a polynomial.
struct Atom {
  enum Kind : uint8_t {
    GlobalId,
    BlockId,
    /// The same for all threads of all launches.
    OfHost,
    Trip,
    Opaque
  };

  Kind kind;
  unsigned axis = 0;
  /// A block's id means something else with another block size.
  int64_t blockSize = 0;
  const void *value = nullptr;

  static Atom of(Kind kind, Value value) {
    return {kind, 0, 0, value.getAsOpaquePointer()};
  }
  Value getValue() const { return Value::getFromOpaquePointer(value); }
  auto operator<=>(const Atom &) const = default;
};

/// Stands for the trips that a loop has made, if it carries anything.
std::optional<Atom> getTripOf(Operation *loop);

class Polynomial {
public:
  /// Sorted.
  using Monomial = std::vector<Atom>;

  Polynomial() = default;
  explicit Polynomial(int64_t constant) { add({}, constant); }
  explicit Polynomial(Atom atom) { add({atom}, 1); }

  void add(const Monomial &monomial, uint64_t coefficient);
  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const {
    return *this + other * Polynomial(-1);
  }
  bool operator==(const Polynomial &) const = default;

  /// The same value modulo 2^32, with coefficients that fit an i32.
  Polynomial narrow() const;
  std::optional<int64_t> getConstant() const;
  /// The unknown that this is, if it is nothing more.
  std::optional<Atom> getAtom() const;
  bool has(Atom::Kind kind) const;
  /// The sum of the terms that hold `atom`, divided by it.
  Polynomial getCoefficient(Atom atom) const;
  /// The unknowns that the host does not give.
  SmallVector<Atom, 3> getVariables() const;
  std::string describe() const;

  std::map<Monomial, int64_t> terms;
};

/// A 64-bit number.
struct Index {
  Polynomial polynomial;
  /// The polynomial is computed in 32 bits, and then extended by its sign.
  bool narrow = false;

  bool operator==(const Index &) const = default;
};

class IndexAnalysis {
public:
  enum Mode : uint8_t {
    Exact,
    /// Tells roughly where an access lands, which is enough for its cost. It
    /// sees through clamps and wrap-arounds, and counts the trips of loops.
    Rough
  };

  IndexAnalysis(const Shape &shape, Mode mode) : shape(shape), mode(mode) {}

  /// Modulo 2^32 for an i32.
  Polynomial evaluate(Value value);
  /// The value of an integer, extended by its sign.
  Index getIndex(Value value);

  /// Whether a rough result has ignored a division or a remainder.
  bool sawDivision = false;

private:
  std::optional<Polynomial> evaluateId(Operation *op) const;
  std::optional<Polynomial> evaluateExactly(Operation *op);
  std::optional<Polynomial> evaluateCarried(BlockArgument value,
                                            scf::WhileOp loop);
  std::optional<Polynomial> evaluateRoughly(Value value);

  const Shape &shape;
  Mode mode;
  int depth = 0;
  DenseMap<Value, Polynomial> known;
};

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_INDEX_H
