// Makes the prologue that computes some of a kernel's values on the host.

#ifndef SAREK_LIB_COMPILER_PROLOGUE_H
#define SAREK_LIB_COMPILER_PROLOGUE_H

#include "Invariance.h"

namespace sarek {

/// None of `outputs` varies. Returns the register of each, which equal ones
/// share. The kernel is left as it is. Fails if it passes the op budget.
FailureOr<SmallVector<uint32_t>> buildPrologue(ArrayRef<Value> outputs,
                                               const Invariance &invariance,
                                               abi::Prologue &prologue);

} // namespace sarek

#endif // SAREK_LIB_COMPILER_PROLOGUE_H
