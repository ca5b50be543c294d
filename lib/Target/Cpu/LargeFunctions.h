// Keeps LLVM's time in step with the size of a function.

#ifndef SAREK_LIB_TARGET_CPU_LARGEFUNCTIONS_H
#define SAREK_LIB_TARGET_CPU_LARGEFUNCTIONS_H

#include "llvm/IR/Function.h"

namespace sarek {

/// Some of LLVM's passes take time in the square of a function's loops, and
/// some in that of its accesses. Whether `function` is too large for them.
bool isHuge(llvm::Function &function);

/// For CUDA. The passes that simplify addresses keep many KiB for each integer
/// op, and follow its chain of inputs to the start. Whether `function` has too
/// many for them.
bool hasHugeAddresses(llvm::Function &function);

/// Indexing an array that is a value takes a select for each element. Whether
/// `function` has too many for CodeGenPrepare, whose time grows in their
/// square.
bool hasManySelects(llvm::Function &function);

/// For the CPU, before optimizing. Each `elif` narrows the mask of the last,
/// and LLVM would compare its test with all that came before.
void cutChainsOfMasks(llvm::Function &function);

/// For the CPU, after optimizing. Scheduling takes time in the square of a
/// block's length.
void cutLongBlocks(llvm::Function &function);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_LARGEFUNCTIONS_H
