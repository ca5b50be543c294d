// Keeps LLVM's time in step with the size of a function.

#ifndef SAREK_LIB_TARGET_CPU_LARGEFUNCTIONS_H
#define SAREK_LIB_TARGET_CPU_LARGEFUNCTIONS_H

#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

namespace sarek {

/// Indexing an array that is a value takes a select for each element. Whether
/// `function` has too many for CodeGenPrepare, whose time grows in their
/// square.
bool hasManySelects(llvm::Function &function);

/// Call it before optimizing. Each `elif` narrows the mask of the last,
/// and LLVM would compare its test with all that came before.
void cutChainsOfMasks(llvm::Function &function);

/// Call it after optimizing. LLVM writes a branch for each lane of a masked
/// access that the machine lacks, and takes time in the square of the branches.
/// If there are many, the idle lanes access a spare variable instead.
void unmaskLanes(llvm::Function &function, const llvm::TargetMachine &machine);

/// Call it after optimizing. Scheduling takes time in the square of a
/// block's length.
void cutLongBlocks(llvm::Function &function);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_LARGEFUNCTIONS_H
