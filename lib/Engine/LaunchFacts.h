// What the arguments of a launch tell the compiler.

#ifndef SAREK_LIB_ENGINE_LAUNCHFACTS_H
#define SAREK_LIB_ENGINE_LAUNCHFACTS_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

using TypeArguments = SmallVector<const abi::Type *, 2>;
using SlotFacts = SmallVector<SlotFact, 16>;

/// Finds the type arguments of a generic kernel. The arguments are unchecked.
Error inferTypeArguments(KernelOp kernel, ArrayRef<SarekArgument> arguments,
                         TypeArguments &types);

/// Overlap, unit strides, and the values that size shared arrays; alignment too
/// if the target gains from it. The arguments have been checked.
SlotFacts findFacts(const CoreKernel &core, ArrayRef<SarekArgument> arguments,
                    bool wantsAlignment);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_LAUNCHFACTS_H
