// Steers around faults of LLVM 22's code generator for AVX-512.

#ifndef SAREK_LIB_TARGET_CPU_X86BUGS_H
#define SAREK_LIB_TARGET_CPU_X86BUGS_H

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace sarek {

/// Call it after the optimizer, which would undo it.
void avoidX86Bugs(llvm::Module &module, const llvm::TargetMachine &machine);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_X86BUGS_H
