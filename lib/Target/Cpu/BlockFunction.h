// The function that a kernel becomes on the CPU.

#ifndef SAREK_LIB_TARGET_CPU_BLOCKFUNCTION_H
#define SAREK_LIB_TARGET_CPU_BLOCKFUNCTION_H

#include "llvm/ADT/StringRef.h"

namespace sarek {

/// Marks such a function, and holds the kernel's name.
constexpr llvm::StringLiteral kKernelAttribute = "kernel";

/// Marks an array that holds one value of each thread across a barrier.
constexpr llvm::StringLiteral kSavedAttribute = "saved";

/// After the kernel's own arguments come these i32, as in `abi::CpuRange`.
enum RangeArgument : uint8_t {
  kGridSize = 0,
  kBlockSize = 3,
  kBeginX = 6,
  kEndX = 7,
  kBlockIdY = 8,
  kBlockIdZ = 9,
  kRangeArguments = 10
};

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_BLOCKFUNCTION_H
