// How the lanes of a warp share a `!gpu.mma_matrix`, and which matrices and ops
// on them can be imported.

#ifndef SAREK_LIB_IMPORT_MATRIXLAYOUT_H
#define SAREK_LIB_IMPORT_MATRIXLAYOUT_H

#include "Steps.h"

namespace sarek::import {

using MatrixType = gpu::MMAMatrixType;

/// A matrix is cut into squares of 8 x 8, as `sarek.warp_matmul` has them. Four
/// lanes share a line of a square, and each holds two neighbours on it. A line
/// is a row, but a column in the right factor. A factor's lines may also have
/// just 4 elements, of which each lane then holds one.
struct MatrixLayout {
  explicit MatrixLayout(MatrixType type);

  /// How many elements a lane holds.
  int64_t countSlots() const { return lines * depth * perSquare; }

  /// The slot of the lane's first or second element of a square, if it exists.
  std::optional<int64_t> findSlot(int64_t line, int64_t step,
                                  int64_t half) const;

  /// The row and the column of the element in a slot.
  std::pair<Value, Value> locate(Emitter &b, Value lane, int64_t slot) const;

  /// The signless type of an element.
  Type element;
  bool hasColumnsAsLines;
  /// The number of squares across the lines, and along them.
  int64_t lines, depth;
  int64_t perSquare;
};

/// The axis of a memref, and the number of steps on it, that cover `distance`
/// elements in memory. In a dense memref it is the last axis.
std::optional<std::pair<int64_t, int64_t>> findRowStep(MemRefType type,
                                                       int64_t distance);

/// The `arith` op that does the work of a `gpu.subgroup_mma_elementwise`.
struct ElementRule {
  StringLiteral name;
  unsigned inputs;
  bool isForFloats;
};

ElementRule getRule(gpu::MMAElementwiseOp kind);

/// Reports the first matrix, or op on matrices, that cannot be imported.
LogicalResult checkMatrices(Operation *function);

} // namespace sarek::import

#endif // SAREK_LIB_IMPORT_MATRIXLAYOUT_H
