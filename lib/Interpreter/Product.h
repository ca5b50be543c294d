// The matrix product of tiles and of warps.

#ifndef SAREK_LIB_INTERPRETER_PRODUCT_H
#define SAREK_LIB_INTERPRETER_PRODUCT_H

#include "Numbers.h"

namespace sarek::interpreter {

/// The types of a product, and the length of its sums.
struct Product {
  /// Adds `lhs` times `rhs` to `total`; all three lie row by row. Each sum runs
  /// in order, with one rounding for each term.
  void accumulate(ArrayRef<Bits> lhs, ArrayRef<Bits> rhs,
                  MutableArrayRef<Bits> total) const;

  Number lhsType, rhsType, sumType;
  size_t depth;
};

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_PRODUCT_H
