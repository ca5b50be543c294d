// Steers around faults of NVIDIA's assembler, as seen in ptxas 13.0.

#ifndef SAREK_LIB_TARGET_CUDA_PTXBUGS_H
#define SAREK_LIB_TARGET_CUDA_PTXBUGS_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace sarek {

/// It works on the text, since LLVM's code generator would undo it.
std::string avoidPtxasBugs(llvm::StringRef ptx);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CUDA_PTXBUGS_H
