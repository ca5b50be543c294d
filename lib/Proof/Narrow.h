// Computes 64-bit integers in 32 bits, where their ranges or their uses allow.

#ifndef SAREK_LIB_PROOF_NARROW_H
#define SAREK_LIB_PROOF_NARROW_H

#include "sarek/Dialect/Emitter.h"

namespace sarek::proof {

/// Whether the low word of the result follows from those of the operands.
bool keepsLowWord(Operation *op);

/// The operands of `op` that are 64 bits wide, without those that a loop only
/// carries.
SmallVector<OpOperand *, 3> getWideOperands(Operation *op);

/// What a launch has proved.
struct NarrowValues {
  /// These ops give the same result in 32 bits.
  DenseSet<Operation *> ops;
  /// These results and arguments of branches and loops fit in 32 bits, and
  /// these are also not negative.
  DenseSet<Value> fitting, natural;
};

/// The sets may also name what has been erased, if no op has been made since.
void narrowIntegers(KernelOp kernel, const NarrowValues &proved);

} // namespace sarek::proof

#endif // SAREK_LIB_PROOF_NARROW_H
