// The index analysis in terms that hold across launches.

#ifndef SAREK_LIB_FUSION_SUBSCRIPTS_H
#define SAREK_LIB_FUSION_SUBSCRIPTS_H

#include "HostValues.h"
#include "sarek/Analysis/IndexAnalysis.h"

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

/// A subscript as a 64-bit number.
struct Subscript {
  Polynomial polynomial;
  /// The polynomial is computed in 32 bits, and then extended by its sign.
  bool narrow = false;

  bool operator==(const Subscript &) const = default;
};

/// Launches with different blocks have only the global id in common. So these
/// polynomials have `global_id - size * block_id` for a thread's id. Their
/// parameters are the host's values.
class Subscripts {
public:
  explicit Subscripts(const Shape &shape,
                      IndexAnalysis::Mode mode = IndexAnalysis::Canonical);

  /// Modulo 2^32 for an i32.
  Polynomial evaluate(Value value);
  /// The value of an integer, extended by its sign.
  Subscript get(Value value);
  bool sawDivision() const { return analysis.sawDivision; }

private:
  const Shape &shape;
  Ranges ranges;
  IndexAnalysis analysis;
};

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_SUBSCRIPTS_H
