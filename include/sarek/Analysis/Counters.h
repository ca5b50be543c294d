// Finds the loops whose own counter may wrap around before they end.

#ifndef SAREK_ANALYSIS_COUNTERS_H
#define SAREK_ANALYSIS_COUNTERS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace sarek {

/// Whether a few dozen such steps would wrap around the integer's type.
bool isHugeStep(const llvm::APInt &step);

/// A counter is an integer that an `scf.while` carries, and that takes constant
/// steps. NVIDIA's compilers unroll a loop as if those were small and towards
/// the counter's bound, and as if a signed distance to the bound could not
/// wrap. This gives the additions and subtractions for which that is not
/// certain. The step is their second operand.
///
///   while i <u n: i += 1         not found
///   while i <u n: i -= 1         found: only wrapping ends it
///   while i <s n: i += 1         found: n - i may wrap
///   i = 0; while i <s 9: i += 1  not found
///   while i != n: i += 3         found: it may pass its bound
///   while s >s 0: s >>= 1        not found: no counter
llvm::SetVector<mlir::Operation *> findStepsThatMayWrap(mlir::Operation *root);

} // namespace sarek

#endif // SAREK_ANALYSIS_COUNTERS_H
